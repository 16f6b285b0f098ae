"""Numbers to text and back, by a picture such as `$9,999.99`."""

import re
from decimal import Decimal

import polars as pl

from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated
from simulator.functions.evaluate import fold
from simulator.functions.parameters import ANY, Constant
from simulator.functions.registry import spark_function
from simulator.functions.resolve import call_of, coerce_argument
from simulator.functions.scope import Scope
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression

_PICTURE = re.compile(
    r"(?P<before>MI|S|)(?P<dollar>\$?)(?P<whole>(?:[09]+(?:,[09]+)*)?)(?P<point>\.?)(?P<fraction>[09]*)(?P<after>MI|S|PR|)"
)
_SIGNS = {"": ("", ""), "S": ("+", "-"), "MI": (" ", "-"), "PR": ("  ", ">")}  # If positive, and if negative.
_FORMAT = Constant(t.STRING, required=True)


class Picture:
    def __init__(self, text: str) -> None:
        found = _PICTURE.fullmatch(text.upper().replace("G", ",").replace("D", "."))
        if not found or not (found["whole"] or found["fraction"]):
            kind = "UNEXPECTED_TOKEN" if re.search("[09]", text) else "WRONG_NUM_DIGIT" if text else "EMPTY"
            message, hint = f"'{text}' is not a number format.", "An example is 'S$9,999.99'."
            raise AnalysisException(f"INVALID_FORMAT.{kind}", message, hint=hint, sqlstate="42601")
        self.text = text
        self.before, self.dollar, self.whole, self.point, self.fraction, self.after = found.groups()
        self.width, self.scale = len(self.whole.replace(",", "")), len(self.fraction)

    def write(self, value: Decimal) -> str:
        whole, _, fraction = f"{abs(value):f}".partition(".")
        whole, fraction = whole.lstrip("0"), fraction.rstrip("0")
        if len(whole) > self.width or len(fraction) > self.scale:
            whole, fraction = "#" * self.width, "#" * self.scale
        digits, text = iter(whole.rjust(self.width)), ""
        for group in self.whole.split(","):
            text += ("," if text[-1].isdigit() else " ") if text else ""
            part = "".join(next(digits) for _ in group)
            text += part.replace(" ", "0") if group.startswith("0") else part
        opening = "<" * (value < 0 and self.after == "PR") + _SIGNS[self.before][value < 0]
        # A sign stands right beside the first digit, unless a dollar sign is between them.
        text = (
            opening + self.dollar + text
            if self.dollar
            else (opening + text.lstrip()).rjust(len(opening + text))
        )
        if self.point:
            text = re.sub(" $", "0", text) + ("." + fraction.ljust(self.scale, "0") if self.scale else " ")
        return text + _SIGNS[self.after][value < 0]

    def read(self, text: str) -> Decimal | None:
        """None if the text does not fit."""
        sign = {"": "", "S": "[-+]?", "MI": "-?", "PR": ">?"}
        digits = r"[\d,\s]*" if "," in self.whole else r"[\d\s]*"
        found = re.fullmatch(
            rf"{'<?' * (self.after == 'PR')}{sign[self.before]}{re.escape(self.dollar)}({digits})"
            rf"{r'(?:\.(\d*)\s*)?' if self.point else '()'}{sign[self.after]}",
            text,
        )
        if not found or ("<" in text) != (">" in text):
            return None
        whole, fraction = "".join(found[1].split()), found[2] or ""
        given, wanted = whole.split(","), self.whole.split(",")
        given = [""] * (len(wanted) - len(given)) + given
        if len(given) > len(wanted) or len(fraction) > self.scale or not (whole or fraction):
            return None
        for part, group in zip(given, wanted, strict=True):
            if len(part) > len(group) or (group.startswith("0") and len(part) < len(group)):
                return None
        return Decimal(f"{'-' * ('-' in text or '<' in text)}0{''.join(given)}.{fraction}0")


def _picture(call: Call) -> Picture:
    return Picture(fold(call.args[1]).value or "")


def _by_type(call: Call) -> Expression:
    data_type = call.args[0].data_type
    if isinstance(data_type, t.DatetimeType):
        return call_of("date_format", call, *call.args)
    if data_type == t.BINARY:
        raise NotSimulated("to_char of binary values", "Use hex, base64 or decode.")
    _picture(call)
    return call.copy(args=(coerce_argument(call, 0, _as_decimal(data_type)), call.args[1]))


def _as_decimal(data_type: t.DataType) -> t.DecimalType:
    if isinstance(data_type, t.DecimalType):
        return data_type
    fractions: dict[t.DataType, t.DecimalType] = {
        t.FLOAT: t.DecimalType(14, 7),
        t.DOUBLE: t.DecimalType(30, 15),
    }
    return (
        t.DecimalType(20, 0)
        if isinstance(data_type, t.IntegralType)
        else fractions.get(data_type, t.DecimalType(38, 18))
    )


@spark_function(
    ANY, _FORMAT, aliases=["to_varchar"], prepare=_by_type, returns=t.STRING, shown="to_char({args})"
)
def to_char(value: pl.Expr, format: str, *, scope: Scope) -> pl.Series:
    """A number in a format such as `$9,999.99`, with `#` if it does not fit. Dates as in `date_format`."""
    return scope.per_value(Picture(format).write, value)


def _number_type(call: Call) -> t.DataType:
    picture = _picture(call)
    return t.DecimalType(picture.width + picture.scale, picture.scale)


@spark_function(t.STRING, _FORMAT, returns=_number_type, null=True)
def try_to_number(text: pl.Expr, format: str, *, scope: Scope) -> pl.Series:
    """As `to_number`, but null for text that does not fit."""
    return scope.per_value(Picture(format).read, text)


@spark_function(t.STRING, _FORMAT, returns=_number_type)
def to_number(text: pl.Expr, format: str, *, scope: Scope) -> pl.Series:
    """Reads a decimal that is written in a format such as `$9,999.99`."""
    numbers: pl.Series = try_to_number(text, format, scope=scope)
    scope.fail(
        numbers.is_null() & scope.series(text).is_not_null(),
        lambda bad, _: IllegalArgumentException(
            "INVALID_FORMAT.MISMATCH_INPUT", f"'{bad}' does not fit the format '{format}'.", sqlstate="42601"
        ),
    )
    return numbers
