def meters(random):
    for meter in range(600):
        before = random.randint(1000, 9000)
        street = random.choice(["Weir Lane", "Pump Row", "Well Road"])
        yield {"meter": meter, "street": street, "before": before, "now": before + random.randint(5, 90)}
