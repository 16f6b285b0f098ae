"""Numbers to text and back, by a picture such as `$9,999.99`."""

import re
from decimal import Decimal
from functools import cached_property

import polars as pl

from simulator.errors import AnalysisException, IllegalArgumentException, NotSimulated
from simulator.functions.decimals import as_decimal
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

    def write(self, number: str) -> str:
        """`number` is a decimal's plain text."""
        negative = number.startswith("-")
        whole, _, fraction = number.lstrip("-0").partition(".")
        fraction = fraction.rstrip("0")
        if len(whole) > self.width or len(fraction) > self.scale:
            whole, fraction = "#" * self.width, "#" * self.scale
        text = self._in_groups(whole.rjust(self.width))
        opening = "<" * (negative and self.after == "PR") + _SIGNS[self.before][negative]
        if self.dollar:
            text = opening + self.dollar + text
        else:  # The sign stands right beside the first digit.
            text = (opening + text.lstrip()).rjust(len(opening + text))
        if self.point:
            text = text[:-1] + "0" if text.endswith(" ") else text
            text += "." + fraction.ljust(self.scale, "0") if self.scale else " "
        return text + _SIGNS[self.after][negative]

    def _in_groups(self, digits: str) -> str:
        """A group that starts with 0 is filled with zeros, and a comma shows only after a digit."""
        text = ""
        for group in self.whole.split(","):
            if text:
                text += "," if text[-1].isdigit() else " "
            part, digits = digits[: len(group)], digits[len(group) :]
            text += part.replace(" ", "0") if group.startswith("0") else part
        return text

    @cached_property
    def _shape(self) -> re.Pattern[str]:
        sign = {"": "", "S": "[-+]?", "MI": "-?", "PR": ">?"}
        opening = "<?" * (self.after == "PR") + sign[self.before] + re.escape(self.dollar)
        whole = r"([\d,\s]*)" if "," in self.whole else r"([\d\s]*)"
        fraction = r"(?:\.(\d*)\s*)?" if self.point else "()"
        return re.compile(opening + whole + fraction + sign[self.after])

    def read(self, text: str) -> str | None:
        """The decimal's plain text, or None if the text does not fit."""
        found = self._shape.fullmatch(text)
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
        sign = "-" if "-" in text or "<" in text else ""
        return format(Decimal(f"{sign}0{''.join(given)}.{fraction}0"), "f")  # It reads digits of any script.


def _picture(call: Call) -> Picture:
    return Picture(fold(call.args[1]).value or "")


def _by_type(call: Call) -> Expression:
    data_type = call.args[0].data_type
    if isinstance(data_type, t.DatetimeType):
        return call_of("date_format", call, *call.args)
    if data_type == t.BINARY:
        raise NotSimulated("to_char of binary values", "Use hex, base64 or decode.")
    _picture(call)
    decimal = as_decimal(data_type) if isinstance(data_type, t.NumericType) else t.DecimalType(38, 18)
    return call.copy(args=(coerce_argument(call, 0, decimal), call.args[1]))


@spark_function(
    ANY, _FORMAT, aliases=["to_varchar"], prepare=_by_type, returns=t.STRING, shown="to_char({args})"
)
def to_char(value: pl.Expr, format: str, *, scope: Scope) -> pl.Series:
    """A number in a format such as `$9,999.99`, with `#` if it does not fit. Dates as in `date_format`."""
    return scope.per_value(Picture(format).write, value.cast(pl.String))


def _number_type(call: Call) -> t.DataType:
    picture = _picture(call)
    return t.DecimalType(picture.width + picture.scale, picture.scale)


@spark_function(t.STRING, _FORMAT, returns=_number_type, null=True)
def try_to_number(text: pl.Expr, format: str, *, scope: Scope) -> pl.Series:
    """As `to_number`, but null for text that does not fit."""
    return scope.per_value(Picture(format).read, text, returns=t.STRING).cast(
        t.polars_type(scope.result_type), strict=False
    )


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
