def crates(random):
    for crate in range(500):
        yield {
            "food": random.choice(["beans", "soup", "peaches", "tuna"]),
            "aisle": random.randint(1, 6),
            "tins": random.randint(1, 24) if crate % 25 else 0,
            "delivered_today": crate >= 400,
        }
