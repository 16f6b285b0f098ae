"""Where one statement ends. The linter needs this, and nothing of the engine."""

import re

COMMENT = r"--[^\n]*|/\*.*?\*/"
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`"""


def split_statements(text: str) -> list[str]:
    """The pieces between semicolons, but not those that hold only comments."""
    pieces = re.findall(rf"(?s)(?:{COMMENT}|{QUOTED}|[^;])+", text)
    return [piece.strip() for piece in pieces if not re.fullmatch(rf"(?s)(?:\s|{COMMENT})*+", piece)]
