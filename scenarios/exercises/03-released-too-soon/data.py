PRICES = {"loaf": 340, "bun": 120, "pie": 410, "scone": 190, "taster": 0}


def sales(random):
    for sale in range(500):
        item = random.choice(list(PRICES))
        shop = random.choice(["High Street", "Station", "Quay"])
        yield {"sale": sale, "shop": shop, "item": item, "pence": PRICES[item] * random.randint(1, 4)}
