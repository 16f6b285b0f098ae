def plants(random):
    for plant in range(300):
        yield {"plant": plant, "pence": 50 * random.randint(3, 40), "stock": random.randint(0, 60)}
