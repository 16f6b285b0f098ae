def members(random):
    for member in range(300):
        yield {"member": member, "town": random.choice(["Ashby", "Brook End", "Coldwell"])}
