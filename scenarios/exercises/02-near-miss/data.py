def loans(random):
    for loan in range(800):
        yield {
            "loan": loan,
            "branch": random.choice(["Central", "Riverside", "Hilltop"]),
            "genre": random.choice(["crime", "cookery", "history", "poetry", "travel"]),
            "days_late": max(0, random.randint(-40, 30)),
        }
