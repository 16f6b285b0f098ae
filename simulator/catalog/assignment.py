"""Fits a query's columns to a table's. Spark: TableOutputResolver. Delta: SchemaMergingUtils."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from simulator.catalog.catalog import Table
from simulator.errors import AnalysisException, NotSimulated
from simulator.functions.casts import cast
from simulator.plan.expressions import Alias, Attribute, Expression, Literal, NamedExpression
from simulator.plan.logical import LogicalPlan, Project
from simulator.plan.types import (
    ArrayType,
    AtomicType,
    ByteType,
    DataType,
    DatetimeType,
    IntegerType,
    MapType,
    NullType,
    NumericType,
    ShortType,
    StringType,
    StructField,
    StructType,
)
from simulator.sql.names import quoted

if TYPE_CHECKING:
    from simulator.execution.session import Session


def by_position(table: Table, columns: Sequence[Expression], names: Sequence[str]) -> dict[str, Expression]:
    if len(columns) != len(names):
        reason = "TOO_MANY_DATA_COLUMNS" if len(columns) > len(names) else "NOT_ENOUGH_DATA_COLUMNS"
        message = (
            f"{quoted(table.name)} takes {len(names)} columns ({', '.join(names)}), and got {len(columns)}."
        )
        raise AnalysisException(f"INSERT_COLUMN_ARITY_MISMATCH.{reason}", message, sqlstate="21S01")
    return {name.lower(): column for name, column in zip(names, columns, strict=True)}


def by_name(query: LogicalPlan) -> dict[str, Expression]:
    return {column.name.lower(): column for column in query.output}


def assign(
    session: Session, table: Table, values: Mapping[str, Expression], query: LogicalPlan
) -> LogicalPlan:
    """The query with the table's columns. `values` is by lower-case name; a column that it lacks is null."""
    if extra := values.keys() - {name.lower() for name in table.schema.names}:
        message = f"{quoted(table.name)} has no column {', '.join(f'`{name}`' for name in sorted(extra))}."
        raise AnalysisException("INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS", message, sqlstate="KD000")
    for field in table.schema.fields:
        value = values.get(field.name.lower())
        # Delta casts whatever can be cast, and so fails on a bad row instead of a bad type.
        if value and not table.log and not _can_store(value.data_type, field.dataType):
            raise AnalysisException(
                "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST",
                f"`{field.name}` of {table.full_name} is {field.dataType.sql}, not {value.data_type.sql}.",
                hint="Cast the column yourself.",
                sqlstate="KD000",
            )
    return project_onto(session, table.schema, values, query)


def project_onto(
    session: Session, schema: StructType, values: Mapping[str, Expression], query: LogicalPlan
) -> LogicalPlan:
    settings = replace(session.conf.settings, ansi=True)  # A table never takes a value that does not fit.

    def column(field: StructField) -> NamedExpression:
        wanted = field.dataType.toNullable()
        value = values.get(field.name.lower()) or Literal(None, wanted)
        if value.data_type.toNullable() != wanted:
            value = cast(value, wanted, settings)
        return (
            value
            if isinstance(value, Attribute) and value.name == field.name
            else Alias.new(value, field.name)
        )

    columns = tuple(map(column, schema.fields))
    return query if columns == query.output else Project(columns, query)


def _can_store(given: DataType, wanted: DataType) -> bool:
    match given, wanted:
        case (NullType(), _) | (NumericType(), NumericType()) | (DatetimeType(), DatetimeType()):
            return True
        case AtomicType(), StringType():
            return True
        case (ArrayType(), ArrayType()) | (MapType(), MapType()) | (StructType(), StructType()):
            parts, others = given.parts(), wanted.parts()
            pairs = zip(parts, others, strict=False)
            return len(parts) == len(others) and all(_can_store(one[1], other[1]) for one, other in pairs)
    return given == wanted


def merge_schemas(table: StructType, data: StructType) -> StructType:
    """The table's columns, then the data's new ones. Delta widens nothing but the small integer types."""
    given = {field.name.lower(): field for field in data.fields}
    fields = []
    for field in table.fields:
        if other := given.pop(field.name.lower(), None):
            field = StructField(
                field.name, _merge_types(field, other.dataType), field.nullable, field.metadata
            )
        fields.append(field)
    return StructType([*fields, *(field.toNullable() for field in given.values())])


def _merge_types(field: StructField, given: DataType) -> DataType:
    small: list[DataType] = [ByteType(), ShortType(), IntegerType()]
    known = field.dataType
    if given == NullType() or given.toNullable() == known.toNullable():
        return known
    if given in small and known in small:
        return max(given, known, key=small.index)
    if type(given) is type(known) and known.parts():
        raise NotSimulated(
            f"a write that changes the fields inside the column `{field.name}` of a Delta table"
        )
    raise AnalysisException(
        "DELTA_FAILED_TO_MERGE_FIELDS",
        f"`{field.name}` is {known.sql} in the table and {given.sql} in the data.",
        hint='Cast the column, or overwrite the table with .option("overwriteSchema", "true").',
        sqlstate="22005",
    )
