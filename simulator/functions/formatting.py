"""Numbers and other values as text, by Java's rules."""

import math
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

import polars as pl

from simulator.errors import IllegalArgumentException, NotSimulated
from simulator.functions.parameters import ANY, NUMERIC, Constant, one_of
from simulator.functions.printing import as_text
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression, Literal
from simulator.plan.types import INT, STRING

_SPECIFIER = re.compile(r"%(?:(\d+)\$)?([-#+ 0,(]*)(\d*)(?:\.(\d+))?(.?)")


def _number(value: Any, flags: str, width: int, precision: str | None, conversion: str) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "-" * (value < 0) + "Infinity"
    grouping = "," * ("," in flags)
    if conversion == "d":
        digits = format(abs(value), grouping)
    else:
        # Java rounds the digits that it would print, not the bits.
        with localcontext(rounding=ROUND_HALF_UP):
            digits = format(Decimal(repr(abs(value))), f"{grouping}.{precision or 6}{conversion}")
        digits = re.sub(r"e([+-])(\d)$", r"e\g<1>0\2" if value else "e+00", digits)
    if math.copysign(1, value) < 0:
        before, after = "()" if "(" in flags else ("-", "")
    else:
        before, after = "+" if "+" in flags else " " * (" " in flags), ""
    return before + digits.rjust(width - len(before + after) if "0" in flags else 0, "0") + after


def _writer(specifier: re.Match[str], data_type: t.DataType) -> Callable[[Any], str]:
    _, flags, width, precision, conversion = specifier.groups()
    kind, size = conversion.lower(), int(width or 0)
    needs: dict[str, Any] = dict.fromkeys("dxo", t.IntegralType) | dict.fromkeys("sb", t.DataType)
    needs |= dict.fromkeys("fe", t.FloatType | t.DoubleType)
    if kind not in needs or "#" in flags:
        raise NotSimulated(f"`{specifier[0]}` in format_string")

    def write(value: Any) -> str:
        if kind == "b":
            text = "false" if value is None or value is False else "true"
        elif kind == "s" or value is None:
            text = ("null" if value is None else value)[: int(precision) if precision else None]
        elif not isinstance(data_type, needs[kind]):
            raise IllegalArgumentException(None, f"`{specifier[0]}` cannot print a value of {data_type.sql}.")
        elif kind in "xo":
            text = format(
                value % (1 << 8 * data_type.default_size), f"0{size}{kind}" if "0" in flags else kind
            )
        else:
            text = _number(value, flags, size, precision, kind)
        text = text.upper() if conversion.isupper() else text
        return text.ljust(size) if "-" in flags else text.rjust(size)

    return write


@spark_function(
    Constant(STRING), ANY, aliases=["printf"], null=lambda call: call.args[0].nullable, null_intolerant=False
)
def format_string(template: str | None, *values: pl.Expr, scope: Scope) -> pl.Expr:
    """Java's printf: `%s`, `%d`, `%.2f`, `%e`, `%x`, `%o` and `%b`, with their flags and widths."""
    if template is None:
        return pl.lit(None)
    parts, end, following = [], 0, 0
    for specifier in _SPECIFIER.finditer(template):
        parts.append(pl.lit(template[end : specifier.start()]))
        end = specifier.end()
        if specifier[5] in ("%", "n"):
            parts.append(pl.lit(specifier[5].replace("n", "\n")))
            continue
        following += not specifier[1]
        position = int(specifier[1] or following)
        if not 1 <= position <= len(values):
            raise IllegalArgumentException(
                None, f"The format '{template}' has no argument for `{specifier[0]}`."
            )
        value, data_type = scope.series(values[position - 1]), scope.types[position]
        if specifier[5] in "sS":
            if data_type.parts() or data_type == t.BINARY:
                raise NotSimulated(f"format_string on a value of {data_type.sql}")
            # Java is handed the value as Spark holds it: a date is its number of days.
            is_count = isinstance(data_type, t.DatetimeType | t.AnsiIntervalType)
            value = (
                value.to_physical().cast(pl.String) if is_count else as_text(value, data_type, scope.settings)
            )
        if specifier[0] == "%s" or (specifier[0] == "%d" and isinstance(data_type, t.IntegralType)):
            parts.append(pl.lit(value.cast(pl.String).fill_null("null")))
        else:
            parts.append(pl.lit(scope.per_value(_writer(specifier, data_type), value)))
    return pl.concat_str(*parts, pl.lit(template[end:]))


@spark_function(NUMERIC, Constant(one_of(INT, t.StringType)), returns=STRING, null=True)
def format_number(number: pl.Expr, places: int | str, *, scope: Scope) -> pl.Expr | pl.Series:
    """With commas and this many decimal places, or by a pattern such as `#,##0.00`. A tie rounds to even."""
    if isinstance(places, int) and places < 0:
        return pl.lit(None)
    pattern = places or "#,##0" if isinstance(places, str) else "#,##0" + "." * (places > 0) + "0" * places
    shape = re.fullmatch(r"([^#0-9.,;%'E]*)([#,]*[0,]*)(?:\.(0*)(#*))?([^#0-9.,;%'E]*)", pattern)
    if not shape or ("," in shape[2] and len(shape[2].rpartition(",")[2]) != 3):
        raise NotSimulated(f"format_number with the pattern '{pattern}'")
    prefix, whole, required, optional, suffix = shape.groups("")

    def write(value: float | Decimal) -> str:
        if not math.isfinite(value):
            return "NaN" if math.isnan(value) else f"{'-' * (value < 0)}{prefix}∞{suffix}"
        # Java prints a double's shortest digits, and looks at its bits only to break a tie.
        shortest, size = Decimal(str(value)), len(required + optional)
        exact = shortest if int(shortest.as_tuple().exponent) >= -size else Decimal(value)
        integer, _, fraction = format(exact.copy_abs(), f".{size}f").partition(".")
        fraction = fraction.rstrip("0").ljust(len(required), "0")
        least = whole.count("0") if "0" in pattern else 1
        integer = integer.lstrip("0").rjust(max(least, not fraction), "0")
        integer = re.sub(r"\B(?=(\d{3})+$)", ",", integer) if "," in whole else integer
        return f"{'-' * exact.is_signed()}{prefix}{integer}{'.' * bool(fraction)}{fraction}{suffix}"

    return scope.per_value(write, number)


def _with_other(call: Call) -> Expression:
    return call.copy(args=(*call.args, Literal(None, STRING))) if len(call.args) == 4 else call


@spark_function(
    STRING, Constant(STRING, required=True), prepare=_with_other, null_intolerant=False, null=True
)
def mask(
    text: pl.Expr,
    upper: str | None = "X",
    lower: str | None = "x",
    digit: str | None = "n",
    other: str | None = None,
) -> pl.Expr:
    """Hides capitals, small letters, digits and other characters. Null leaves a kind as it is."""
    kinds = {r"\p{Lu}": upper, r"\p{Ll}": lower, r"\p{Nd}": digit, r"[^\p{Lu}\p{Ll}\p{Nd}]": other}
    masks = [
        pl.when(pl.element().str.contains(kind)).then(pl.lit(sign)) for kind, sign in kinds.items() if sign
    ]
    return text.str.split("").list.eval(pl.coalesce(*masks, pl.element())).list.join("")


@spark_function(STRING, null=True)
def quote(text: pl.Expr) -> pl.Expr:
    """The text as a SQL literal."""
    return "'" + text.str.replace_all("'", "\\'", literal=True) + "'"
