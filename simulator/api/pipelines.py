"""`pyspark.pipelines` in a serverless notebook: running a decorated function makes or refreshes a table."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from simulator.api.active import current
from simulator.api.column import Column, expect
from simulator.api.dataframe import DataFrame
from simulator.compute.refusals import NEED_A_PIPELINE
from simulator.conf import checked_value
from simulator.errors import PySparkTypeError, refuse_arguments
from simulator.pipelines.flows import Flow, Kind, define
from simulator.plan.types import StructType
from simulator.sql.commands.tables import TableSpec
from simulator.sql.ddl import parse_schema
from simulator.sql.names import parse_multipart
from simulator.sql.parser import parse_expression
from simulator.streaming.relation import is_streaming

__all__ = ["materialized_view", "table", *NEED_A_PIPELINE]

type Query = Callable[[], DataFrame]


def materialized_view(query_function: Query | None = None, **options: Any) -> Any:
    return _decorator(
        query_function, partial(_define, kind="materialized view", replace_where=None, **options)
    )


def table(
    query_function: Query | None = None, *, replace_where: Column | str | None = None, **options: Any
) -> Any:
    """A streaming table from a stream or with `replace_where`, and otherwise a materialized view."""
    kind: Kind | None = None if replace_where is None else "streaming table"
    return _decorator(query_function, partial(_define, kind=kind, replace_where=replace_where, **options))


def _decorator(query_function: Query | None, run: Callable[[Query], Query]) -> Any:
    """It is written both as `@dp.table` and as `@dp.table(name=...)`."""
    current().app.session.compute.require("pipeline decorator")
    if query_function is not None and not callable(query_function):
        raise PySparkTypeError("DECORATOR_ARGUMENT_NOT_CALLABLE", 'Give the name as a keyword: name="...".')
    return run(query_function) if query_function else run


def _define(
    query_function: Query,
    *,
    kind: Kind | None,
    replace_where: Column | str | None,
    name: str | None = None,
    comment: str | None = None,
    table_properties: Mapping[str, str] | None = None,
    partition_cols: Sequence[str] | None = None,
    cluster_by: Sequence[str] | None = None,
    schema: StructType | str | None = None,
    spark_conf: Mapping[str, str] | None = None,
    full_refresh: bool = False,
    private: bool = False,
    replace_using: object = None,
    **others: object,
) -> Query:
    if private or replace_using is not None:
        current().app.session.compute.require(
            "needs pipeline", "private=True" if private else "replace_using"
        )
    refuse_arguments("a pipeline decorator", **others)
    frame = query_function()
    expect(frame, f"the result of {query_function.__name__}()", DataFrame)
    session, plan = frame._dataset.session, frame._dataset.plan
    columns = parse_schema(schema) if isinstance(schema, str) else schema
    spec = TableSpec(
        columns.fields if columns else [],
        partition_by=list(partition_cols or ()),
        cluster_by=list(cluster_by or ()),
        comment=comment,
        properties=dict(table_properties or {}),
    )
    condition = replace_where._expression if isinstance(replace_where, Column) else None
    flow = Flow(
        session,
        session.catalog.qualify(parse_multipart(name) if name else [query_function.__name__]),
        kind or ("streaming table" if is_streaming(session.analyze(plan)) else "materialized view"),
        plan,
        spec,
        replace_where=parse_expression(replace_where) if isinstance(replace_where, str) else condition,
        conf={key: checked_value(key, value) for key, value in (spark_conf or {}).items()},
        by_decorator=True,
    )
    with session.recorder.action(flow.kind, frame._dataset.id):
        define(flow, full=full_refresh)
    return query_function


def __getattr__(name: str) -> Callable[..., None]:
    if name not in NEED_A_PIPELINE:
        raise AttributeError(f"module 'pyspark.pipelines' has no attribute {name!r}")

    def refused(*_: object, **__: object) -> None:
        current().app.session.compute.require("pipeline decorator")
        current().app.session.compute.require("needs pipeline", f"dp.{name}")

    return refused
