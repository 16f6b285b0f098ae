"""The filters that a file reader can be told of. Spark: DataSourceStrategy.translateFilter."""

from simulator.plan.expressions import Attribute, Call, Expression, Literal
from simulator.plan.types import StructType, TimestampType

_SOURCE_FILTERS = {
    "=": "EqualTo", "<=>": "EqualNullSafe", "<": "LessThan", "<=": "LessThanOrEqual", ">": "GreaterThan",
    ">=": "GreaterThanOrEqual", "isnull": "IsNull", "isnotnull": "IsNotNull",
    "startswith": "StringStartsWith", "endswith": "StringEndsWith", "contains": "StringContains",
}  # fmt: skip
_MIRROR = str.maketrans("<>", "><")


def source_filter(condition: Expression, nested: bool = False) -> str | None:
    """A filter as the file reader is told of it. It can only compare a column with constants."""

    def path_of(column: Expression) -> str | None:
        match column:
            case Call(name="getfield", args=(struct,), detail=int(at)) if nested and (
                path := path_of(struct)
            ):
                return (
                    f"{path}.{struct.data_type.names[at]}"
                    if isinstance(struct.data_type, StructType)
                    else None
                )
        return column.name if isinstance(column, Attribute) else None

    match condition:
        case Attribute():
            return f"EqualTo({condition.name},true)"
        case Call(name="and" | "or" | "not"):
            parts = [source_filter(part, nested) for part in condition.args]
            return f"{condition.name.title()}({','.join(filter(None, parts))})" if all(parts) else None
        case Call(name="=" | "<=>" | "<" | "<=" | ">" | ">=", args=(Literal() as constant, other)):
            mirrored = condition.name if condition.name == "<=>" else condition.name.translate(_MIRROR)
            return (path := path_of(other)) and f"{_SOURCE_FILTERS[mirrored]}({path},{_in_java(constant)})"
        case Call(args=(column, *constants)) if (path := path_of(column)) and all(
            isinstance(c, Literal) for c in constants
        ):
            if condition.name == "in":
                return f"In({path}, [{','.join(sorted(map(_in_java, constants)))}])"
            if condition.name in _SOURCE_FILTERS:
                return f"{_SOURCE_FILTERS[condition.name]}({','.join([path, *map(_in_java, constants)])})"
    return None


def _in_java(constant: Expression) -> str:
    """A java.sql.Timestamp always prints a fraction."""
    text = str(constant)
    return text + ".0" if constant.data_type == TimestampType() and "." not in text else text
