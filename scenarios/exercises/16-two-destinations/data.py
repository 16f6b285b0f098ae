def crossings(random):
    for crossing in range(400):
        axles = random.choice([2, 2, 2, 3, 5, 6])
        yield {"crossing": crossing, "axles": axles, "tonnes": random.randint(1, 7 * axles)}
