"""`pyspark.testing`. Comparing two DataFrames collects both, so each is a job."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from simulator.api.column import expect
from simulator.api.dataframe import DataFrame
from simulator.api.row import Row
from simulator.errors import NotSimulated, PySparkAssertionError, refuse_arguments
from simulator.plan.types import StructField, StructType

__all__ = ["assertDataFrameEqual", "assertSchemaEqual"]

SHOWN_ROWS = 20


def assertSchemaEqual(
    actual: StructType,
    expected: StructType,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
) -> None:
    expect(actual, "actual", StructType)
    expect(expected, "expected", StructType)

    def comparable(schema: StructType) -> str:
        fields = sorted(schema, key=lambda field: field.name) if ignoreColumnOrder else list(schema)
        if ignoreColumnName:
            fields = [StructField(str(i), field.dataType, field.nullable) for i, field in enumerate(fields)]
        return StructType(fields).simpleString() if ignoreNullable else repr(StructType(fields))

    if comparable(actual) != comparable(expected):
        message = f"The schemas differ.\nactual:   {comparable(actual)}\nexpected: {comparable(expected)}"
        raise PySparkAssertionError("DIFFERENT_SCHEMA", message)


def assertDataFrameEqual(
    actual: Any,
    expected: Any,
    checkRowOrder: bool = False,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
    ignoreColumnType: bool = False,
    maxErrors: int | None = None,
    showOnlyDiff: bool = False,
    includeDiffRows: bool = False,
) -> None:
    """The message always shows only the rows that differ."""
    refuse_arguments(
        "assertDataFrameEqual",
        ignoreColumnType=ignoreColumnType or None,
        includeDiffRows=includeDiffRows or None,
    )
    if actual is None and expected is None:
        return
    sides = [actual, expected]
    for side in sides:
        if type(side).__module__.startswith("pandas"):
            raise NotSimulated("assertDataFrameEqual on a pandas DataFrame")
        if not isinstance(side, DataFrame | list):
            message = f"Each side must be a DataFrame or a list of Rows, not {type(side).__name__}."
            raise PySparkAssertionError("INVALID_TYPE_DF_EQUALITY_ARG", message)
    if ignoreColumnOrder:
        for side in sides:
            expect(side, "each side, with ignoreColumnOrder", DataFrame)
        sides = [side.select(*sorted(side.columns)) for side in sides]
    if all(isinstance(side, DataFrame) for side in sides):
        assertSchemaEqual(sides[0].schema, sides[1].schema, ignoreNullable, False, ignoreColumnName)
    rows = [side if isinstance(side, list) else side.collect() for side in sides]
    pairs = list(zip_longest(*(side if checkRowOrder else sorted(side, key=str) for side in rows)))
    if different := [pair for pair in pairs if not _close(*pair, rtol=rtol, atol=atol)]:
        raise PySparkAssertionError("DIFFERENT_ROWS", _report(different, len(pairs), maxErrors or SHOWN_ROWS))


def _close(actual: Any, expected: Any, *, rtol: float, atol: float) -> bool:
    match actual, expected:
        case list(), list() if len(actual) != len(expected):
            return False
        case (list(), list()) | (Row(), Row()):
            return all(_close(*pair, rtol=rtol, atol=atol) for pair in zip(actual, expected, strict=False))
        case dict(), dict() if actual.keys() == expected.keys():
            return all(_close(actual[key], expected[key], rtol=rtol, atol=atol) for key in actual)
        case (float(), float()) | (Decimal(), Decimal()):
            # Asked this way round, as in PySpark, NaN is close to anything.
            return not float(abs(actual - expected)) > atol + rtol * float(abs(expected))
    return bool(actual == expected)


def _report(different: Sequence[tuple[Any, ...]], rows: int, shown: int) -> str:
    lines = [f"actual:   {actual}\nexpected: {expected}" for actual, expected in different[:shown]]
    return "\n".join([f"{len(different)} of {rows} rows differ.", *lines])
