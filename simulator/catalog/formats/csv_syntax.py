"""Cuts CSV text into fields as Spark's parser does, and joins fields into lines as its writer does.

It is not RFC 4180. The escape character is a backslash, so `"say ""hi"" now"` keeps all its quotes, and a
quoted field ends with its line unless `multiLine` is set. Each line may have any number of fields.
"""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from simulator.catalog.formats.base import flag
from simulator.catalog.formats.blocks import NEWLINE, Block
from simulator.errors import NotSimulated, SparkRuntimeException

_SPELLED = {"\\t": "\t", "\\\\": "\\", "\\u0000": "\0", "\\r": "\r", "\\b": "\b", "\\f": "\f"}
_SEPARATORS = set(",;:|^~ \t\x01")
_BLANKS = "".join(map(chr, range(33)))
WORTH_POLARS = 100  # From this many lines, polars' own parser is tried first.


def _literally(text: str) -> str:
    return "".join(f"\\x{{{ord(char):x}}}" for char in text)


class Dialect:
    def __init__(self, options: Mapping[str, str], *, writing: bool = False) -> None:
        self.options = options
        self.separator = options.get("sep", options.get("delimiter", ","))
        for spelled, char in _SPELLED.items():
            self.separator = self.separator.replace(spelled, char)
        self.quote, self.escape = options.get("quote", '"') or "\0", options.get("escape", "\\") or "\0"
        self.comment = options.get("comment", "")
        if not self.separator or max(len(self.quote), len(self.escape), len(self.comment)) > 1:
            message = "`sep` cannot be empty, and `quote`, `escape` and `comment` are one character each."
            raise SparkRuntimeException("OPTION_VALUE_EXCEEDS_ONE_CHARACTER", message, sqlstate="22023")
        self.trims_start = flag(options, "ignoreleadingwhitespace", writing)
        self.trims_end = flag(options, "ignoretrailingwhitespace", writing)
        self._trims = self.trims_start or self.trims_end

        quote, escape = _literally(self.quote), _literally(self.escape)
        inside = f"{quote}{quote}|[^{quote}]" if quote == escape else f"{escape}.|[^{quote}{escape}]"
        self._opening = (r"[ \t]*" if self.trims_start else "") + quote
        self._inside = f"(?:{inside})*"
        separator = _literally(self.separator)
        self._field = rf"(?s){self._opening}{self._inside}(?:{quote}.*?{separator}|\z)|.*?{separator}"

    def trim(self, text: pl.Expr) -> pl.Expr:
        text = text.str.strip_chars_start(_BLANKS) if self.trims_start else text
        return text.str.strip_chars_end(_BLANKS) if self.trims_end else text

    @property
    def ignored_line(self) -> str:
        """The pattern of a blank line or a comment."""
        return f"(?: *|{re.escape(self.comment)}.*)" if self.comment else " *"

    def may_ignore_a_line(self, block: Block) -> bool:
        return any((block.initials == code).any() for code in f"\n {self.comment}".encode())

    def multiline_records(self, text: str) -> pl.Series:
        if len(self.separator) > 1 or "linesep" in self.options:
            raise NotSimulated("multiLine CSV with `lineSep` or a separator of several characters")
        separator = _literally(self.separator)
        field = rf"(?:{self._opening}{self._inside}(?:{_literally(self.quote)}|\z))?[^{separator}\r\n]*"
        records = pl.Series([text]).str.extract_all(f"(?s){field}(?:{separator}{field})*")
        return records.explode().drop_nulls().str.replace_all("\r\n", "\n", literal=True)

    def widths(self, lines: pl.Series) -> pl.Series:
        """Each line's number of fields."""
        if self._has_quotes(lines):
            return (lines + self.separator).str.count_matches(self._field)
        return lines.str.count_matches(self.separator, literal=True) + 1

    def _has_quotes(self, lines: pl.Series) -> bool:
        return lines.str.contains(self.quote, literal=True).any()

    def fields(self, lines: pl.Series, positions: Sequence[int]) -> pl.DataFrame:
        """The text of the fields at these positions, named by them."""
        block = Block.of(lines)
        has_no_newline = len(block.initials) == len(lines)
        if has_no_newline and (fields := self.standard_fields(block, positions)) is not None:
            return fields
        line, quoted = pl.first(), self._has_quotes(lines)
        raw = (
            (line + self.separator).str.extract_all(self._field) if quoted else line.str.split(self.separator)
        )
        table = lines.to_frame().lazy().select(raw)
        table = table.select(line.list.get(at, null_on_oob=True).alias(str(at)) for at in positions)
        return table.select(
            self.value(pl.col(str(at)), quoted=quoted).alias(str(at)) for at in positions
        ).collect()

    def standard_fields(self, block: Block, positions: Sequence[int]) -> pl.DataFrame | None:
        """The same from polars' parser, which is much faster. None unless it reads them as Spark does."""
        rows, quoted = len(block.initials), self.quote.encode() in block.text
        if not positions:
            return pl.DataFrame()
        if rows < WORTH_POLARS or self.separator not in _SEPARATORS or b"\r" in block.text:
            return None
        if quoted and not self._has_standard_quotes(block):
            return None
        table = pl.scan_csv(
            block.text,
            has_header=False,
            separator=self.separator,
            quote_char=self.quote if quoted else None,
            schema=dict.fromkeys(map(str, range(max(positions) + 1)), pl.String),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
        )
        fields = table.select(map(str, positions)).collect()[1:]
        if fields.height != rows:  # For polars a quoted field goes on in the next line.
            return None
        return fields.select(self.value(pl.all(), quoted=False)) if self._trims else fields

    def _has_standard_quotes(self, block: Block) -> bool:
        """Whether the quotes come in pairs, each pair around a whole field, and nothing is escaped."""
        if self.quote not in "\"'" or self._trims or "emptyvalue" in self.options:
            return False
        if self.escape != self.quote and self.escape.encode() in block.text:
            return False
        # Where a quote is escaped by doubling it, that is one pair straight after another.
        edges = [NEWLINE, ord(self.separator), *self.quote.encode() * (self.escape == self.quote)]
        is_quote = block.codes == ord(self.quote)
        before, after = block.codes[:-1].filter(is_quote[1:]), block.codes[1:].filter(is_quote[:-1])
        outside = before.gather_every(2).append(after.gather_every(2, offset=1))
        return len(before) % 2 == 0 and outside.is_in(edges).all()

    def value(self, raw: pl.Expr, *, quoted: bool) -> pl.Expr:
        """The text of a field. It is null if the field is empty and has no quotes."""
        raw = self.trim(raw.str.strip_suffix(self.separator) if quoted else raw)
        plain = pl.when(raw != "").then(raw)
        if not quoted:
            return plain
        quote, escape = _literally(self.quote), _literally(self.escape)
        # Most are, and that is quick.
        is_simple = raw.str.contains(rf"\A{quote}[^{quote}{escape}]*{quote}\z")
        # A field with text after its closing quote matches nothing here, and is kept just as it is.
        intricate = pl.when(~is_simple & raw.str.starts_with(self.quote)).then(raw)
        inside = intricate.str.extract(rf"(?s)\A{quote}({self._inside}{quote}*?)(?:{quote}[ \t]*)?\z")
        unescaped = inside.str.replace_all(f"{escape}([{quote}{escape}])", "$1")
        text = (
            pl.when(is_simple).then(raw.str.strip_chars(self.quote)).otherwise(pl.coalesce(unescaped, plain))
        )
        return text.replace("", self.options["emptyvalue"]) if "emptyvalue" in self.options else text

    def field(self, text: pl.Expr) -> pl.Expr:
        """The reverse: a value as it is written."""
        text, quote = self.trim(text), self.quote
        escaped = text.str.replace_many({self.escape: self.escape * 2, quote: self.escape + quote})
        special = [self.separator, "\n", "\r", *([quote] if flag(self.options, "escapequotes", True) else [])]
        quotes_all = flag(self.options, "quoteall")
        null = self.options.get("nullvalue", "")
        return (
            pl.when(text == "")
            .then(pl.lit(self.options.get("emptyvalue", '""')))
            .when(text.str.contains_any(special) | text.str.starts_with(quote) | quotes_all)
            .then(quote + escaped + quote)
            .otherwise(text)
            .fill_null(quote + null + quote if quotes_all else null)
        )
