"""Functions that read and write one line of CSV text, as the file format does."""

import polars as pl

from simulator.catalog.formats.csv import CSV
from simulator.errors import AnalysisException, Py4JJavaError, SparkException
from simulator.functions.coercion import type_mismatch
from simulator.functions.json import constant_options, constant_schema, scala_text
from simulator.functions.nested import keep_where
from simulator.functions.parameters import ANY
from simulator.functions.registry import spark_function
from simulator.functions.scope import Scope
from simulator.plan.expressions import Call
from simulator.plan.types import STRING, DataType, StructType


def _with_detail(call: Call, schema: DataType, position: int) -> Call:
    options = tuple((key.lower(), value) for key, value in constant_options(call, position).items())
    prepared = call.copy(args=call.args[:1], detail=(schema, options))
    if not isinstance(schema, StructType):
        raise type_mismatch(prepared, "UNEXPECTED_INPUT_TYPE", f"{schema.sql} is not a struct")
    line_format = _format(prepared)
    line_format.check_options(writing=call.name == "to_csv")
    line_format.check_types(schema.fields)
    if line_format.mode == "DROPMALFORMED":
        message = "from_csv cannot drop rows: its mode is PERMISSIVE or FAILFAST."
        raise AnalysisException("PARSE_MODE_UNSUPPORTED", message, sqlstate="42601")
    return prepared


def _schema(call: Call) -> StructType:
    assert isinstance(call.detail, tuple)
    schema: StructType = call.detail[0]
    return schema


def _format(call: Call) -> CSV:
    assert isinstance(call.detail, tuple)
    return CSV(dict(call.detail[1]), call.settings)


def _text(call: Call) -> str:
    fields = map(scala_text, _schema(call)) if call.name == "from_csv" else ()
    options = (f"({key},{value})" for key, value in _format(call).options.items())
    parts = [*fields, *options, str(call.args[0]), f"Some({call.settings.time_zone})"]
    return f"{call.name}({', '.join(parts)}{', None' * (call.name == 'from_csv')})"


@spark_function(
    STRING,
    ANY,
    prepare=lambda call: _with_detail(call, constant_schema(call).toNullable(), 2),
    returns=_schema,
    shown=_text,
)
def from_csv(text: pl.Expr, schema: None = None, options: None = None, *, scope: Scope) -> pl.Series:
    """Parses a line of CSV into a struct. What does not fit the schema is null."""
    line_format, fields, lines = _format(scope.call), _schema(scope.call).fields, scope.series(text)
    values, malformed = line_format.parse(lines.fill_null(""), fields, fields)
    if line_format.mode == "FAILFAST":
        condition = "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION"
        scope.fail(
            malformed() & lines.is_not_null(),
            lambda bad: Py4JJavaError(SparkException(condition, f"{bad} does not fit.", sqlstate="22023")),
        )
    columns = {f.name: values[f.name] if f.name in values else keep_where(lines, malformed()) for f in fields}
    return pl.DataFrame(columns).to_struct()


@spark_function(
    ANY,
    prepare=lambda call: _with_detail(call, call.args[0].data_type, 1),
    returns=STRING,
    null=True,
    shown=_text,
)
def to_csv(value: pl.Expr, options: None = None, *, scope: Scope) -> pl.Series:
    """A struct as a line of CSV."""
    columns = scope.series(value).struct.unnest().get_columns()
    return _format(scope.call).encode(columns, _schema(scope.call)).to_series()
