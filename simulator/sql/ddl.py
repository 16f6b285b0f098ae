"""Data types and schemas written as text: `id INT, tags ARRAY<STRING>`.

Nearly every script has one, so this does not load sqlglot. The dialect reads its types here too.
"""

import re

from simulator.errors import AnalysisException, ArithmeticException, NotSimulated, ParseException
from simulator.plan import types as t
from simulator.sql.names import PART, syntax_error, unquote

_TOKEN = re.compile(rf"""(?:\s|--.*|/\*[\s\S]*?\*/)*({PART}|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\S|$)""")
_SIMPLE: dict[str, t.DataType] = {
    name: kind()
    for names, kind in {
        "BOOLEAN": t.BooleanType,
        "TINYINT BYTE": t.ByteType,
        "SMALLINT SHORT": t.ShortType,
        "INT INTEGER": t.IntegerType,
        "BIGINT LONG": t.LongType,
        "FLOAT REAL": t.FloatType,
        "DOUBLE": t.DoubleType,
        "STRING": t.StringType,
        "BINARY": t.BinaryType,
        "DATE": t.DateType,
        "TIMESTAMP TIMESTAMP_LTZ": t.TimestampType,
        "TIMESTAMP_NTZ": t.TimestampNTZType,
        "VOID": t.NullType,
    }.items()
    for name in names.split()
}
YEAR_MONTH_FIELDS = ("YEAR", "MONTH")
DAY_TIME_FIELDS = ("DAY", "HOUR", "MINUTE", "SECOND")


class TypeReader:
    def __init__(self, text: str, position: int = 0) -> None:
        self.text, self.position = text, position

    def peek(self) -> str:
        return self._token()[1].upper()

    def _token(self) -> re.Match[str]:
        token = _TOKEN.match(self.text, self.position)
        assert token  # The end of the text is a token too.
        return token

    def take(self, pattern: str = r"(?s).+") -> str:
        token = self._token()
        if not re.fullmatch(pattern, token[1], re.IGNORECASE):
            raise syntax_error(token[1], self.text)
        self.position = token.end()
        return token[1]

    def accept(self, word: str) -> bool:
        return self.peek() == word and bool(self.take())

    def data_type(self) -> t.DataType:
        name = self.take(r"\w+").upper()
        match name:
            case "ARRAY" | "MAP" | "STRUCT":
                return self._nested(name)
            case "INTERVAL":
                return self._interval()
            case "VARIANT" | "TIME" | "GEOMETRY" | "GEOGRAPHY":
                raise NotSimulated(f"the data type {name}")
        sizes = self._sizes()
        if self.peek() == "COLLATE":
            raise NotSimulated("collations")
        if name in ("DECIMAL", "DEC", "NUMERIC") and len(sizes) <= 2:
            return decimal_type(*sizes)
        if name in ("CHAR", "CHARACTER", "VARCHAR") and len(sizes) <= 1:
            if not sizes:
                message = f"{name} needs a length, as in {name}(10)."
                raise ParseException(
                    "DATATYPE_MISSING_SIZE", message, hint="Or use STRING.", sqlstate="42K01"
                )
            return t.VarcharType(*sizes) if name == "VARCHAR" else t.CharType(*sizes)
        if name not in _SIMPLE or sizes:
            written = f"{name}({','.join(map(str, sizes))})" if sizes else name
            raise ParseException("UNSUPPORTED_DATATYPE", f'There is no type "{written}".', sqlstate="0A000")
        return _SIMPLE[name]

    def _sizes(self) -> list[int]:
        sizes: list[int] = []
        while self.accept("," if sizes else "("):
            sizes.append(int(self.take("[0-9]{1,9}")))
        if sizes:
            self.take(r"\)")
        return sizes

    def _nested(self, name: str) -> t.DataType:
        if not self.accept("<"):
            message = f"{name} needs the types inside it, between < and >."
            raise ParseException(f"INCOMPLETE_TYPE_DEFINITION.{name}", message, sqlstate="42K01")
        nested: t.DataType
        if name == "STRUCT":
            nested = t.StructType() if self.peek() == ">" else self.fields()
        elif name == "ARRAY":
            nested = t.ArrayType(self.data_type())
        else:
            key = self.data_type()
            self.take(",")
            nested = t.MapType(key, self.data_type())
        self.take(">")
        return nested

    def _interval(self) -> t.DataType:
        for fields, kind in (
            (YEAR_MONTH_FIELDS, t.YearMonthIntervalType),
            (DAY_TIME_FIELDS, t.DayTimeIntervalType),
        ):
            if self.peek() in fields:
                start = end = fields.index(self.take().upper())
                if self.accept("TO"):
                    end = fields.index(self.take("|".join(fields[start + 1 :]) or "(?!)").upper())
                return kind(start, end)
        return t.CalendarIntervalType()

    def fields(self) -> t.StructType:
        fields: list[t.StructField] = []
        while not fields or self.accept(","):
            name = unquote(self.take(PART))
            self.accept(":")  # PySpark's own spelling, "a: int", is accepted outside a struct too.
            data_type = self.data_type()
            required = self.accept("NOT") and bool(self.take("NULL"))
            metadata = {"comment": self.take("(?s)['\"].+")[1:-1]} if self.accept("COMMENT") else None
            fields.append(t.StructField(name, data_type, not required, metadata))
        return t.StructType(fields)


def decimal_type(precision: int = 10, scale: int = 0) -> t.DecimalType:
    if precision > 38:
        raise ArithmeticException(
            "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
            f"A decimal has at most 38 digits, and this one has {precision}.",
            sqlstate="22003",
        )
    if scale > precision:
        raise AnalysisException(
            None, f"A decimal's scale ({scale}) cannot exceed its precision ({precision})."
        )
    return t.DecimalType(precision, scale)


def parse_data_type(text: str) -> t.DataType:
    """One type, or a list of columns as a struct."""
    reader = TypeReader(text)
    first = reader.take(PART).upper()
    is_type = reader.peek() in ("", "(", "<", "COLLATE") or (
        first == "INTERVAL" and reader.peek() in YEAR_MONTH_FIELDS + DAY_TIME_FIELDS
    )
    reader.position = 0
    data_type = reader.data_type() if is_type else reader.fields()
    reader.take("")
    return data_type


def parse_schema(text: str) -> t.StructType:
    schema = parse_data_type(text)
    if not isinstance(schema, t.StructType):
        raise syntax_error("", text)
    return schema
