"""A few megabytes of a text file, which are parsed at one time. This is about cachelab's speed.

Blocks are parsed on every core, and an odd line slows only its own block.
"""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

NEWLINE = ord("\n")


class Block:
    """Lines of UTF-8, with a newline before the first and after each."""

    def __init__(self, *lines: bytes | memoryview) -> None:
        self.text = b"".join([b"\n", *lines])

    @classmethod
    def of(cls, lines: pl.Series) -> Block:
        return cls(lines.str.join("\n").cast(pl.Binary).item(), b"\n")

    @cached_property
    def as_series(self) -> pl.Series:
        return pl.Series([self.text])

    @cached_property
    def codes(self) -> pl.Series:
        """Its bytes. Polars compares these many times faster than a regular expression reads them."""
        return self.as_series.cast(pl.List(pl.UInt8)).explode()

    @cached_property
    def initials(self) -> pl.Series:
        """The first byte of each line."""
        return self.codes[1:].filter(self.codes[:-1] == NEWLINE)

    def lines(self) -> pl.Series:
        # The newline in front also keeps polars from taking the first bytes for those of a compressed file.
        return pl.read_lines(self.text).to_series().slice(1)


def cuts(text: bytes, start: int, size: int) -> Iterator[memoryview]:
    """Whole lines, of about this size together."""
    while 0 < (end := text.find(NEWLINE, start + size) + 1) < len(text):
        yield memoryview(text)[start:end]
        start = end
    yield memoryview(text)[start:]
