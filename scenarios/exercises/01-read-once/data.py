def rides(random):
    for ride in range(600):
        yield {
            "ride": ride,
            "station": random.choice(["Harbour", "Market", "College", "Old Mill"]),
            "hour": random.randint(6, 22),
            "minutes": random.randint(0, 60),
        }
