"""The small phrases that reasons and findings are made of."""

from collections.abc import Iterable

MOST_LISTED = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def listed(items: Iterable[object]) -> str:
    words = [str(item) for item in dict.fromkeys(items)]
    if len(words) > MOST_LISTED:
        words[MOST_LISTED - 1 :] = [f"{len(words) - MOST_LISTED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """As in `stage 3`, or `stages 3 and 5`."""
    distinct = sorted(set(numbers))
    return f"{noun}{'s' * (len(distinct) > 1)} {listed(distinct)}"


def on(*lines: int) -> str:
    """As in ` on line 3`, or nothing: an event log does not always tell the line."""
    known = [line for line in lines if line]
    return f" on {numbered('line', known)}" if known else ""


def share(part: int, whole: int, noun: str) -> str:
    if part < whole:
        return f"{part:,} of {counted(whole, noun)}"
    return {1: f"the only {noun}", 2: f"both {noun}s"}.get(part, f"all {counted(part, noun)}")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
