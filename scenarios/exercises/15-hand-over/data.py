def visits(random):
    galleries = ["Fossils", "Clocks", "Maps", "Textiles", "Ships", "Coins"]
    for visit in range(600):
        [gallery] = random.choices(galleries, weights=[5, 3, 1, 1, 4, 1])
        yield {"visit": visit, "gallery": gallery, "people": random.randint(1, 5)}
