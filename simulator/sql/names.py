"""Names such as main.sales.`order lines`."""

import re
from collections.abc import Iterable

from simulator.errors import ParseException

type Name = tuple[str, ...]

PART = r"`(?:[^`]|``)*`|\w+"


def syntax_error(near: str, text: str, hint: str | None = None) -> ParseException:
    place = f"at or near '{near}'" if near else "at the end of the input"
    return ParseException(
        "PARSE_SYNTAX_ERROR",
        f"Syntax error {place}, in: {' '.join(text.split())[:300]}",
        hint=hint,
        sqlstate="42601",
    )


def unquote(part: str) -> str:
    if part.startswith("`"):
        return part[1:-1].replace("``", "`")
    if not part.isascii():
        raise invalid_identifier(part)
    return part


def invalid_identifier(part: str) -> ParseException:
    return ParseException(
        "INVALID_IDENTIFIER",
        f"The name {part} has characters other than ASCII letters, digits and underscores.",
        hint=f"Put it in backticks: `{part}`.",
        sqlstate="42602",
    )


def parse_multipart(text: str) -> Name:
    if re.fullmatch(rf"\s*(?:{PART})(?:\s*\.\s*(?:{PART}))*\s*", text):
        return tuple(map(unquote, re.findall(PART, text)))
    if hyphenated := re.search(r"\w+(-\w+)+", text):
        raise invalid_identifier(hyphenated[0])
    raise syntax_error(re.sub(rf"^\s*(?:(?:{PART})\.?)*\s*", "", text), text)


def quoted(name: Iterable[str]) -> str:
    """As Spark's errors print a name."""
    return ".".join(f"`{part.replace('`', '``')}`" for part in name)


def quoted_if_needed(name: Iterable[str]) -> str:
    return ".".join(p if re.fullmatch(r"[A-Za-z_]\w*", p, re.ASCII) else quoted([p]) for p in name)


def matches_pattern(name: str, pattern: str | None) -> bool:
    """SHOW ... LIKE, where `*` is any text and `|` separates alternatives."""
    for choice in (pattern if pattern is not None else "*").strip().split("|"):
        try:
            if re.fullmatch(choice.replace("*", ".*"), name, re.IGNORECASE):
                return True
        except re.error:
            continue  # Spark too passes over an alternative that is no regular expression.
    return False
