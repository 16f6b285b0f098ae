"""How a Python list is cut into partitions."""


def batch_starts(rows: int, partitions: int) -> list[int]:
    """The first row of each partition. The list is pickled in batches, which are never split."""
    size = max(1, min(rows // partitions, 1024))
    batches = -(-rows // size)
    return [partition * batches // partitions * size for partition in range(partitions)]
