"""Which fields of a nested column a query reads. Spark: SchemaPruning.

Parquet keeps each field apart, so Spark reads only those. Here the scan reports them, and reads the rest too.
"""

from collections import defaultdict
from collections.abc import Sequence

from simulator.plan.expressions import Attribute, Call, Expression
from simulator.plan.types import ArrayType, DataType, MapType, StructField, StructType

type Path = tuple[int, ...]  # The position of a field at each level of structs.


def read_types(
    read: Sequence[Attribute], columns: Sequence[Expression], filters: Sequence[Expression]
) -> list[Attribute]:
    """The columns, each with only the fields that the projection and the filters look at."""
    if not any(column.data_type.parts() for column in read):
        return list(read)
    used: dict[int, set[Path]] = defaultdict(set)
    tested: dict[int, set[Path]] = defaultdict(set)

    def visit(expression: Expression, path: Path = (), found: dict[int, set[Path]] = used) -> None:
        match expression:
            case Attribute():
                found[expression.expr_id].add(path)
            case Call(name="getfield", args=(struct,), detail=int(position)):
                visit(struct, (position, *path), found)
            case Call("getitem" | "element_at", (container, key)):
                visit(container, path, found)
                visit(key)
            case Call("isnull" | "isnotnull", (value,)):  # Any one field tells whether its struct is null.
                visit(value, (), tested)
            case _:
                for child in expression.children:
                    visit(child)

    for expression in (*columns, *filters):
        visit(expression)
    for column, paths in tested.items():
        used[column] |= {p for p in paths if not any(o[: len(p)] == p for o in used[column] | paths - {p})}
    return [column.copy(data_type=_pruned(column.data_type, used[column.expr_id])) for column in read]


def _pruned(data_type: DataType, paths: set[Path]) -> DataType:
    match data_type:
        case _ if () in paths or not paths:
            return data_type
        case ArrayType():
            return ArrayType(_pruned(data_type.elementType, paths))
        case MapType():
            return MapType(data_type.keyType, _pruned(data_type.valueType, paths))
    assert isinstance(data_type, StructType)
    inside = [{path[1:] for path in paths if path[0] == position} for position in range(len(data_type))]
    return StructType(
        [
            StructField(f.name, _pruned(f.dataType, own))
            for f, own in zip(data_type, inside, strict=True)
            if own
        ]
    )
