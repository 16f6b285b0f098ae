"""How the two sides of an operator come to one type."""

from simulator.functions.casts import cast
from simulator.functions.coercion import cast_all, type_mismatch, wider_type
from simulator.functions.decimals import as_decimal
from simulator.functions.notation import printed_by
from simulator.plan import types as t
from simulator.plan.expressions import Call, Expression, Literal

INFIX = "({0} {name} {1})"


def _sign_or_name(call: Call, args: list[str]) -> str:
    """`(a % b)` if it was called by its sign, and `mod(a, b)` if by a name."""
    (left, right), spelling = args, call.function.spelling
    return f"{spelling}({left}, {right})" if spelling[0].isalpha() else f"({left} {spelling} {right})"


SIGN_OR_NAME = printed_by(_sign_or_name)


def types_of(call: Call) -> list[t.DataType]:
    return [arg.data_type for arg in call.args]


def cast_each(call: Call, *types: t.DataType) -> Call:
    return call.with_children([cast(a, to, call.settings) for a, to in zip(call.args, types, strict=True)])


def integers_as_decimals(call: Call) -> Call:
    """Beside a decimal, an integer is a decimal too, and a constant has only as many digits as it needs."""

    def decimal(arg: Expression) -> t.DataType:
        if isinstance(arg, Literal) and arg.value is not None and arg.data_type in (t.SHORT, t.INT, t.LONG):
            return t.DecimalType(len(str(abs(arg.value))), 0)
        return as_decimal(arg.data_type)

    kinds = {t.IntegralType if isinstance(side, t.IntegralType) else type(side) for side in types_of(call)}
    return cast_each(call, *map(decimal, call.args)) if kinds == {t.IntegralType, t.DecimalType} else call


def same_type(call: Call) -> Call:
    left, right = types_of(call)
    wider = wider_type([left, right], call.settings, promote_strings=call.settings.ansi)
    if wider is None:
        raise type_mismatch(call, "BINARY_OP_DIFF_TYPES", f"one side is {left.sql} and the other {right.sql}")
    return call.with_children(cast_all(call.args, wider, call.settings))


def of_kind(given: Call, default: t.DataType, *kinds: type[t.DataType]) -> Call:
    """Operands of one type, which is of one of these kinds. Two NULLs take the `default`."""
    call, (left, right) = same_type(given), types_of(given)
    data_type = call.args[0].data_type
    if data_type == t.NULL:
        return cast_each(call, default, default)
    if not isinstance(data_type, kinds):
        differ = (
            left != right and not isinstance(left, t.DecimalType) and not isinstance(right, t.DecimalType)
        )
        subclass = "BINARY_OP_DIFF_TYPES" if differ else "BINARY_OP_WRONG_TYPE"
        raise type_mismatch(call, subclass, f"the operator does not take {left.sql} and {right.sql}")
    return call
