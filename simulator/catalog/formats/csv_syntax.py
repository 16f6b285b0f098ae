"""Cuts CSV text into fields as Spark's parser does, and joins fields into lines as its writer does.

It is not RFC 4180. The escape character is a backslash, so `"say ""hi"" now"` keeps all its quotes, and a
quoted field ends with its line unless `multiLine` is set. Each line may have any number of fields.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from simulator.catalog.formats.base import flag
from simulator.errors import NotSimulated, SparkRuntimeException

_SPELLED = {"\\t": "\t", "\\\\": "\\", "\\u0000": "\0", "\\r": "\r", "\\b": "\b", "\\f": "\f"}
_BLANKS = "".join(map(chr, range(33)))
_WORTH_POLARS = 5_000  # From this many lines, polars' own parser is tried first.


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

        quote, escape = _literally(self.quote), _literally(self.escape)
        inside = f"{quote}{quote}|[^{quote}]" if quote == escape else f"{escape}.|[^{quote}{escape}]"
        self._opening = (r"[ \t]*" if self.trims_start else "") + quote
        self._inside = f"(?:{inside})*"

    def trim(self, text: pl.Expr) -> pl.Expr:
        text = text.str.strip_chars_start(_BLANKS) if self.trims_start else text
        return text.str.strip_chars_end(_BLANKS) if self.trims_end else text

    def has_data(self, line: pl.Expr) -> pl.Expr:
        filled = line.str.strip_chars_start(" ") != ""
        return filled & ~line.str.starts_with(self.comment) if self.comment else filled

    def multiline_records(self, text: str) -> pl.Series:
        if len(self.separator) > 1 or "linesep" in self.options:
            raise NotSimulated("multiLine CSV with `lineSep` or a separator of several characters")
        separator = _literally(self.separator)
        field = rf"(?:{self._opening}{self._inside}(?:{_literally(self.quote)}|\z))?[^{separator}\r\n]*"
        records = pl.Series([text]).str.extract_all(f"(?s){field}(?:{separator}{field})*")
        return records.explode().drop_nulls().str.replace_all("\r\n", "\n", literal=True)

    def fields(self, lines: pl.Series, positions: Sequence[int]) -> pl.LazyFrame:
        """Each line's number of fields, then the fields at these positions, named by them."""
        raw, quoted = pl.col("line"), lines.str.contains(self.quote, literal=True).any()
        if quoted and positions and len(lines) >= _WORTH_POLARS:
            width = self.fields(lines.head(1), []).collect().item()
            if max(positions) < width and self._is_standard(lines, width):
                header = self.separator.join(map(str, range(width)))
                text = f"{header}\n{lines.str.join('\n').item()}\n".encode()
                table = pl.scan_csv(text, separator=self.separator, infer_schema=False)
                return table.select(pl.lit(width, pl.UInt32), *map(str, positions))
        values = [
            self.value(raw.list.get(at, null_on_oob=True), quoted=quoted).alias(str(at)) for at in positions
        ]
        return (
            lines.to_frame("line")
            .lazy()
            .select(self.split(raw, quoted=quoted))
            .select(raw.list.len(), *values)
        )

    def _is_standard(self, lines: pl.Series, width: int) -> bool:
        """Whether polars reads them as Spark does: `width` fields each, and no escape or stray quote."""
        if self.separator not in tuple(",;|\t") or self.quote != '"' or not 1 < width <= 500:
            return False
        if self.trims_start or self.trims_end or "emptyvalue" in self.options:
            return False
        separator = _literally(self.separator)
        field = rf'(?:"[^"{_literally(self.escape)}\r\n]*"|[^"{separator}\r\n]*)'
        return lines.str.contains(rf"\A{field}(?:{separator}{field}){{{width - 1}}}\z").all()

    def split(self, line: pl.Expr, *, quoted: bool) -> pl.Expr:
        """A list of the raw fields. `quoted` says whether any line has a quote."""
        if not quoted:
            return line.str.split(self.separator)
        separator, quote = _literally(self.separator), _literally(self.quote)
        field = rf"(?s){self._opening}{self._inside}(?:{quote}.*?{separator}|\z)|.*?{separator}"
        return (line + self.separator).str.extract_all(field)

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
