"""`agg({"amount": "sum", ...})` on classic, whose columns do not come in the order of the dict."""

from itertools import groupby


def as_classic_reads(functions: dict[str, str]) -> dict[str, str]:
    spelled = {"mean": "avg", "average": "avg", "std": "stddev", "size": "count"}
    return {
        name: spelled.get(functions[name].lower(), functions[name]) for name in _in_jvm_order(list(functions))
    }


def _in_jvm_order(names: list[str]) -> list[str]:
    """Classic sends `agg({...})` through a Java HashMap, or past four entries a Scala one."""

    def hash_code(name: str) -> int:
        return sum(ord(character) * 31**power for power, character in enumerate(reversed(name))) % 2**32

    def scala_hash(name: str) -> int:
        h = (hash_code(name) + ~(hash_code(name) << 9)) % 2**32
        h ^= h >> 14
        h = (h + (h << 4)) % 2**32
        return h ^ h >> 10

    def trie_order(group: list[str], shift: int) -> list[str]:
        """Five bits of the hash pick a slot at each level. Names alone in theirs come first."""

        def slot(name: str) -> int:
            return scala_hash(name) >> shift & 31

        if len(group) == 1 or shift > 32:
            return group
        slots = [list(sharing) for _, sharing in groupby(sorted(group, key=slot), slot)]
        return [
            name
            for sharing in sorted(slots, key=lambda s: len(s) > 1)
            for name in trie_order(sharing, shift + 5)
        ]

    if len(names) > 4:
        return trie_order(names, 0)
    return sorted(names, key=lambda name: (hash_code(name) ^ hash_code(name) >> 16) % 16)
