def harvest(random):
    for _ in range(600):
        yield {
            "row": random.randint(1, 15),
            "variety": random.choice(["Bramley", "Cox", "Russet"]),
            "grade": random.choice("ABBC"),
            "kilos": random.randint(0, 20),
        }
