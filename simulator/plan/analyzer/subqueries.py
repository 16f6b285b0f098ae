"""A query inside an expression, whose names may mean columns of the query around it."""

from simulator.errors import AnalysisException
from simulator.functions.casts import cast
from simulator.functions.coercion import wider_type
from simulator.plan.analyzer.resolver import Resolver
from simulator.plan.analyzer.set_operations import cast_columns
from simulator.plan.compound import OuterReference, Subquery
from simulator.plan.expressions import new_expr_id


def resolve_subquery(resolver: Resolver, subquery: Subquery) -> Subquery:
    plan = resolver.analyzer.inside(resolver).analyze(subquery.plan)
    outer = {
        reference.column.expr_id: reference.column
        for node in plan.walk()
        for expression in node.expressions
        for reference in expression.collect(OuterReference)
    }
    values, width = resolver.resolve_all(subquery.values), len(plan.output)
    if subquery.kind == "scalar" and width != 1:
        raise AnalysisException(
            "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
            f"A subquery that stands for one value must have one column, and this has {width}.",
            sqlstate="42823",
        )
    if subquery.kind == "in":
        if len(values) != width:
            message = f"IN has {len(values)} values on its left, and its subquery has {width} columns."
            raise AnalysisException(
                "DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", message, sqlstate="42K09"
            )
        types = []
        for value, column in zip(values, plan.output, strict=True):
            common = wider_type([value.data_type, column.data_type], resolver.settings)
            if common is None:
                message = (
                    f"IN cannot compare {value.data_type.sql} with its subquery's {column.data_type.sql}."
                )
                raise AnalysisException(
                    "DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", message, sqlstate="42K09"
                )
            types.append(common)
        values = tuple(
            cast(value, common, resolver.settings) for value, common in zip(values, types, strict=True)
        )
        plan = cast_columns(plan, types, resolver.settings)
    return Subquery(subquery.kind, plan, new_expr_id(), values, tuple(outer.values()))
