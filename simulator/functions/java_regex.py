"""Java's regular expressions, rewritten for polars, or for Python's `re` where polars has no such feature.

The three dialects look alike and differ in the details: in Java `\\d`, `\\w` and `\\s` are ASCII only, and
`.` stops at a carriage return.
"""

import re
from functools import lru_cache

import polars as pl
from msgspec import Struct

from simulator.errors import NotSimulated, SparkRuntimeException

_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z) | \\[pP](?:\{[^}]*\}|.) | \\k<\w+> | \\0[0-3]?[0-7]{1,2} | \\x\{\w+\}
    | \\u[0-9a-fA-F]{4} | \\x[0-9a-fA-F]{2} | \\c. | \\.
    | \(\?<(?=[a-zA-Z]) | \(\?[a-zA-Z]*(?:-[a-zA-Z]+)?[:)] | \[\^?\]? | && | \{\d+(?:,\d*)?\} | .""",
    re.VERBOSE | re.DOTALL,
)
_SETS = {
    "d": "0-9",
    "w": "a-zA-Z0-9_",
    "s": r"\x20\t\n\x0B\f\r",
    "h": r"\x20\t\xA0\u1680\u180E\u2000-\u200A\u202F\u205F\u3000",
    "v": r"\n\x0B\f\r\x85\u2028\u2029",
}
_POSIX = {
    "Alnum": "a-zA-Z0-9",
    "Alpha": "a-zA-Z",
    "ASCII": r"\x00-\x7F",
    "Blank": r"\x20\t",
    "Cntrl": r"\x00-\x1F\x7F",
    "Digit": "0-9",
    "Graph": r"\x21-\x7E",
    "Lower": "a-z",
    "Print": r"\x20-\x7E",
    "Punct": r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E",
    "Space": _SETS["s"],
    "Upper": "A-Z",
    "XDigit": "0-9a-fA-F",
}
_LINE_ENDS = r"\n\r\x85\u2028\u2029"
# Java's `$` also matches before a line break that ends the text.
_END = rf"(?=(?:\r\n|[{_LINE_ENDS}])?\Z)"
ENDS_IN_LINE_BREAK = rf"[{_LINE_ENDS}]\z"


class Regex(Struct, frozen=True):
    """`rust` is None if polars cannot run it, and `python` if `re` cannot."""

    source: str
    rust: str | None
    python: re.Pattern[str] | None
    groups: int
    anchored_at_end: bool  # Then `rust` is wrong for a text that ends in a line break.
    matches_empty: bool  # Then the two dialects disagree on where the next match may start.

    def for_python(self) -> re.Pattern[str]:
        if self.python is None:
            raise NotSimulated(f"the regular expression {self.source!r} in this function")
        return self.python


def _exactly(character: str) -> str:
    """A character in a form that means itself in both dialects, in or out of a class."""
    return character if character.isalnum() or ord(character) > 0xFF else rf"\x{ord(character):02X}"


def _character_set(members: str, negated: bool, in_class: bool, for_rust: bool) -> str:
    if not in_class or (negated and for_rust):
        return f"[{'^' * negated}{members}]"
    if not negated:
        return members
    # Python's classes do not nest, so spell out the gaps.
    inside = re.compile(f"[{members}]")
    outside = "".join(_exactly(chr(code)) for code in range(0x100) if not inside.match(chr(code)))
    return outside + r"\u0100-\U0010FFFF"


def _escape(token: str, in_class: bool, for_rust: bool) -> str:
    letter, name = token[1], token[2:].strip("{}")
    if letter.lower() in _SETS:
        return _character_set(_SETS[letter.lower()], letter.isupper(), in_class, for_rust)
    if letter in "pP":
        if name in _POSIX:
            return _character_set(_POSIX[name], letter == "P", in_class, for_rust)
        return rf"\{letter}{{{name.removeprefix('Is')}}}"
    match letter:
        case "0":
            return _exactly(chr(int(name or "0", 8)))
        case "x" | "u" if name:
            return _exactly(chr(int(name, 16)))
        case "c" if name:
            return _exactly(chr(ord(name) ^ 64))
        case "e":
            return r"\x1B"
        case "k":
            return f"(?P={name.strip('<>')})"
        case "R":
            return rf"(?:\r\n|[{_SETS['v']}])"
        case "z":
            return r"\z" if for_rust else r"\Z"
        case "Z":
            return r"\z" if for_rust else _END
    return token if letter.isascii() and letter.isalnum() else _exactly(letter)


def _translate(source: str, for_rust: bool) -> str | None:
    """None if the dialect would read it in another way than Java does."""
    parts: list[str] = []
    depth, flags, before = 0, "", ""
    for found in _TOKEN.finditer(source):
        token = text = found[0]
        if found["quoted"] is not None:
            text = "".join(map(_exactly, found["quoted"]))
        elif token.startswith("\\") and len(token) > 1:
            text = _escape(token, depth > 0, for_rust)
        elif token.startswith("["):
            depth += 1
            text = token.replace("]", r"\]")
        elif "i" in flags and "u" not in flags and not token.isascii() and token.swapcase() != token:
            if depth:
                return None
            text = f"(?-i:{token})"  # Java ignores the case of ASCII letters only.
        elif depth:
            depth -= token == "]"
            # A hyphen after a set such as \w starts no range.
            after_set = token == "-" and re.fullmatch(r"\\([dDwWsShHvV]|[pP].+)", before)
            text = _exactly(token) if token in "~|&" or after_set else token
        elif token == "(?<":
            text = "(?P<"
        elif token.startswith("(?") and token != "(?:":
            flags += token.partition("-")[0]
            if set(token) & set("Ud"):
                return None
            text = token.replace("u", "").replace("(?)", "")
        elif token == "." and "s" not in flags:
            text = f"[^{_LINE_ENDS}]"
        elif token == "$" and "m" not in flags and not for_rust:
            text = _END
        elif token == "+" and for_rust and re.fullmatch(r"[*+?]|\{.+", before):
            return None  # Possessive.
        elif token in "]}":
            text = _exactly(token)
        if not for_rust and (depth > 1 or (token == "&&" and depth)):
            return None
        before = token
        parts.append(text)
    return "".join(parts)


@lru_cache(maxsize=1024)
def compile_regex(source: str, function: str = "rlike") -> Regex:
    rust, translated = _translate(source, for_rust=True), _translate(source, for_rust=False)
    problem, python, groups = None, None, 0
    try:
        python = None if translated is None else re.compile(translated)
    except re.PatternError as error:
        problem = error.msg
    try:
        if rust is not None:
            probe = pl.Series([""]).str.extract_groups(f"({rust})|").struct.unnest()
            pl.Series([""]).str.contains(rust)
            groups, matches_empty = probe.width - 1, probe.item(0, 0) is not None
    except pl.exceptions.PolarsError:
        rust = None
    tokens = [found[0] for found in _TOKEN.finditer(source)]
    if "{" in tokens and "[" not in source:
        problem, rust, python = "a { starts no repetition", None, None
    if python is not None:
        from re._parser import parse  # type: ignore[import-not-found]

        groups, matches_empty = python.groups, parse(python.pattern).getwidth()[0] == 0
    elif rust is None:
        if problem is None or re.search(r"look-behind|global flags|bad escape \\[pPGXN]", problem):
            raise NotSimulated(f"the regular expression {source!r}")
        raise SparkRuntimeException(
            "INVALID_PARAMETER_VALUE.PATTERN",
            f"The pattern {source!r} of `{function}` is not a regular expression: {problem}.",
            hint="Put a backslash before a character such as ( [ * + ? that should stand for itself.",
            sqlstate="22023",
        )
    return Regex(source, rust, python, groups, "$" in tokens or r"\Z" in tokens, matches_empty)


def replacement_parts(replacement: str, regex: Regex) -> list[str | int]:
    """Java's replacement text as pieces of text and group numbers. Raises ValueError as Java would refuse."""
    parts: list[str | int] = []
    for found in re.finditer(r"\\(.)|\$(\d+)|\$\{(\w+)\}|([^\\$]+)|.", replacement, re.DOTALL):
        escaped, digits, name, text = found.groups()
        if digits:
            # Java reads digits only while they still name a group: $12 may be group 1, then "2".
            size = next((n for n in range(len(digits), 0, -1) if int(digits[:n]) <= regex.groups), None)
            if size is None:
                raise ValueError(f"there is no group {digits[0]}")
            parts += [int(digits[:size]), digits[size:]]
        elif name and name in regex.for_python().groupindex:
            parts.append(regex.for_python().groupindex[name])
        elif escaped or text:
            parts.append(escaped or text)
        else:
            raise ValueError(f"{found[0]!r} is neither a group nor an escaped character")
    return parts


def like_to_regex(pattern: str, escape: str) -> str:
    """Raises ValueError for an escape character that comes last, or before an ordinary character."""
    parts = []
    characters = iter(pattern)
    for character in characters:
        if character == escape:
            escaped = next(characters, "")
            if escaped not in ("%", "_", escape):
                raise ValueError(escaped)
            parts.append(_exactly(escaped))
        else:
            parts.append({"%": ".*", "_": "."}.get(character) or _exactly(character))
    return rf"(?s)\A{''.join(parts)}\z"
