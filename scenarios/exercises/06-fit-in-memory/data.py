def photos(random):
    for _ in range(600):
        yield {
            "file": f"{random.getrandbits(40):010x}.raw",
            "camera": random.choice(["brook", "clearing", "ridge"]),
            "animal": random.choice(["badger", "deer", "fox", "owl", "none"]),
        }
