def laps(random):
    for _ in range(700):
        seconds = 0 if random.random() < 0.05 else random.randint(62, 140)
        yield {"runner": random.randint(1, 30), "week": random.randint(1, 12), "seconds": seconds}
