def parcels(random):
    for parcel in range(500):
        yield {
            "parcel": parcel,
            "depot": random.choice(["East", "West", "Airport"]),
            "size": random.choice(["letterbox", "standard", "standard", "bulky", "pallet"]),
            "kilos": random.randint(0, 25),
        }
