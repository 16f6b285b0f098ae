def scans(random):
    tickets = [
        {
            "ticket": ticket,
            "route": random.choice(["North Isle", "South Isle", "Lighthouse"]),
            "deck": random.choice(["car", "foot"]),
            "fare": random.randint(4, 30),
        }
        for ticket in range(500)
    ]
    return tickets + random.sample(tickets, 100)
