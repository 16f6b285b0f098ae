def tanks(random):
    for tank in range(240):
        yield {"tank": tank, "next": (tank + 1) % 240, "litres": random.randint(200, 900)}
