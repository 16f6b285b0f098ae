def readings(random):
    for month in range(1, 13):
        usual = 20 - 3 * abs(month - 7)
        for _ in range(100):
            site = random.choice(["moor", "valley", "coast", "summit"])
            yield {"site": site, "degrees": round(random.gauss(usual, 5)), "month": month}
