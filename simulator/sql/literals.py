"""Constants as SQL writes them: 10L, 1.50, DATE'2026-10-04', INTERVAL 2 HOURS."""

import re
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

import polars as pl

from simulator.errors import NotSimulated, ParseException
from simulator.functions.evaluate import fold
from simulator.functions.literals import literal
from simulator.plan import types as t
from simulator.plan.analyzer.names import DeferredExpression
from simulator.plan.expressions import Cast, Expression, Literal
from simulator.sql.ddl import DAY_TIME_FIELDS, YEAR_MONTH_FIELDS, decimal_type, parse_data_type
from simulator.sql.dialect import INTERVAL_UNIT, NUMBER
from simulator.sql.names import syntax_error

_INTEGERS: dict[str, tuple[t.DataType, int]] = {"Y": (t.BYTE, 7), "S": (t.SHORT, 15), "L": (t.LONG, 63)}
_MONTHS = {"YEAR": 12, "MONTH": 1}
_MICROSECONDS = {
    "WEEK": 604_800_000_000,
    "DAY": 86_400_000_000,
    "HOUR": 3_600_000_000,
    "MINUTE": 60_000_000,
    "SECOND": 1_000_000,
    "MILLISECOND": 1_000,
    "MICROSECOND": 1,
}
_FIELD_OF = {"WEEK": "DAY", "MILLISECOND": "SECOND", "MICROSECOND": "SECOND"}
_FIELD_LIMIT = {"MONTH": 12, "HOUR": 24, "MINUTE": 60, "SECOND": 60}


def number(text: str, sign: str = "") -> Literal:
    """The minus sign belongs to the literal, so that -2147483648 is an INT."""
    parts = NUMBER.fullmatch(text)
    assert parts
    digits, exponent, suffix = parts[1], parts[2] or "", (parts[3] or "").upper()
    value = Decimal(sign + digits + exponent)
    whole = digits.isdigit() and not exponent
    if suffix in _INTEGERS:
        data_type, bits = _INTEGERS[suffix]
        if not whole:
            raise syntax_error(text, text)
        if not -(1 << bits) <= value < 1 << bits:
            raise _out_of_range(value, data_type)
        return Literal(int(value), data_type)
    if suffix in ("D", "F") or (exponent and not suffix):
        data_type = t.FLOAT if suffix == "F" else t.DOUBLE
        rounded = pl.Series([float(value)], dtype=t.polars_type(data_type))
        if rounded.is_infinite()[0]:
            raise _out_of_range(value, data_type)
        return Literal(rounded[0], data_type)
    decimal_type(max(value.adjusted() + 1, 0) + max(-int(value.as_tuple().exponent), 0))
    return literal(int(value) if whole and not suffix else value or abs(value))


def _out_of_range(value: Decimal, data_type: t.DataType) -> ParseException:
    message = f"{value} does not fit in a {data_type.sql}."
    return ParseException("INVALID_NUMERIC_LITERAL_RANGE", message, sqlstate="22003")


def typed_literal(type_name: str, text: str) -> Expression:
    """Left to the analyzer, which knows the session's time zone."""
    if text.strip().lower() in ("epoch", "now", "today", "tomorrow", "yesterday"):
        raise NotSimulated(
            f"the special value {type_name}'{text}'", "Use current_date() or current_timestamp()."
        )

    def checked(cast: Expression) -> Literal:
        constant = fold(cast)
        if constant.value is None:
            raise _invalid(type_name, text)
        return constant

    return DeferredExpression(
        type_name, checked, (Cast(literal(text), parse_data_type(type_name), is_try=True),)
    )


def _invalid(type_name: str, text: str) -> ParseException:
    return ParseException("INVALID_TYPED_LITERAL", f"'{text}' is not a valid {type_name}.", sqlstate="42604")


def interval(terms: Sequence[tuple[str, str | None, str | None]]) -> Literal:
    """Each term is a value, its unit, and the unit after TO."""
    text, unit, end = terms[0]
    if unit is None:
        term = rf"\s*([+-]?)\s*([0-9.]+)\s+{INTERVAL_UNIT}"
        body = re.sub(r"(?i)^interval\s", "", text)
        if not re.fullmatch(f"(?:{term})+", body, re.IGNORECASE):
            raise _invalid("INTERVAL", text)
        return _sum_of([(s + value, u.upper()) for s, value, u in re.findall(term, body, re.IGNORECASE)])
    if end is None:
        return _sum_of([(value, unit or "") for value, unit, _ in terms])
    fields = YEAR_MONTH_FIELDS if unit in YEAR_MONTH_FIELDS else DAY_TIME_FIELDS
    units = fields[fields.index(unit) : fields.index(end) + 1] if unit in fields and end in fields else ()
    if len(units) < 2 or len(terms) > 1:
        message = f"An interval cannot go from {unit} to {end}."
        raise ParseException(
            "INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION", message, sqlstate="22006"
        )
    values = re.split(r"[- :]", text.lstrip("+-"))
    pairs = list(zip(values, units, strict=False))
    if len(values) != len(units) or any(_amount(v, u) >= _FIELD_LIMIT[u] for v, u in pairs[1:]):
        message = f"'{text}' does not have the form of {unit} TO {end}."
        raise ParseException("INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING", message, sqlstate="22006")
    return _sum_of([("-" * text.startswith("-") + value, unit) for value, unit in pairs])


def _amount(value: str, unit: str) -> Decimal:
    if not re.fullmatch(r"[+-]?[0-9]{1,18}" + (r"(\.[0-9]*)?" if unit == "SECOND" else ""), value):
        raise _invalid("INTERVAL", f"{value} {unit.lower()}")
    return Decimal(value)


def _sum_of(terms: Sequence[tuple[str, str]]) -> Literal:
    """The type runs from the largest unit that was written to the smallest."""
    sizes = _MONTHS if terms[0][1] in _MONTHS else _MICROSECONDS
    if any(unit not in sizes for _, unit in terms):
        message = "One interval cannot have both years or months and days or times."
        raise ParseException(
            "_LEGACY_ERROR_TEMP_0029", message, hint="Add two intervals, one after the other."
        )
    total = int(sum(_amount(value, unit) * sizes[unit] for value, unit in terms))
    if abs(total) >= 1 << (31 if sizes is _MONTHS else 63):
        raise _invalid("INTERVAL", " ".join(" ".join(term) for term in terms))
    fields = YEAR_MONTH_FIELDS if sizes is _MONTHS else DAY_TIME_FIELDS
    used = [fields.index(_FIELD_OF.get(unit, unit)) for _, unit in terms]
    if sizes is _MONTHS:
        return Literal(total, t.YearMonthIntervalType(min(used), max(used)))
    return Literal(timedelta(microseconds=total), t.DayTimeIntervalType(min(used), max(used)))
