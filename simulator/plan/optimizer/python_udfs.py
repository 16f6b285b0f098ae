"""Gives each Python UDF an operator, because it runs in another process. Spark: ExtractPythonUDFs."""

from simulator.errors import AnalysisException
from simulator.plan.compound import AggregateExpression, PythonUDF
from simulator.plan.conditions import conjoin
from simulator.plan.expressions import Alias, Attribute, Expression, NamedExpression, distinct, split
from simulator.plan.logical import Aggregate, EvalPython, Join, LogicalPlan, MapInPandas, Project
from simulator.plan.optimizer.build import filtered, partition
from simulator.plan.optimizer.rule import rule


def _is_ready(udf: PythonUDF, child: LogicalPlan) -> bool:
    """Whether the child has all that it needs. f(g(a)) is one trip to Python; f(g(a) + 1) is two."""
    match udf.args:
        case (PythonUDF() as inner,) if inner.eval_type == udf.eval_type:
            return _is_ready(inner, child)
    return udf.references <= child.output_ids and not any(
        a.contains(PythonUDF, AggregateExpression) for a in udf.args
    )


def _ready_udfs(expression: Expression, child: LogicalPlan) -> list[PythonUDF]:
    if isinstance(expression, PythonUDF) and _is_ready(expression, child):
        return [expression]
    return [udf for part in expression.children for udf in _ready_udfs(part, child)]


def _has_udf(plan: LogicalPlan) -> bool:
    return bool(plan.find_expressions(PythonUDF))


@rule(Join, order="up")
def extract_python_udf_from_join_condition(join: Join) -> LogicalPlan:
    """A UDF that reads both sides can only run after the join, as a filter."""

    def reads_both(part: Expression) -> bool:
        udfs = part.collect(PythonUDF)
        return any(not any(udf.references <= side.output_ids for side in join.children) for udf in udfs)

    after, during = partition(split(join.condition), reads_both)
    if after and join.how not in ("Inner", "Cross"):
        message = f"A Python UDF that reads both sides cannot be the condition of a {join.how} join."
        raise AnalysisException("UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE", message, sqlstate="0A000")
    return filtered(after, join.copy(condition=conjoin(during))) if after else join


@rule(Aggregate, order="up")
def extract_python_udf_from_aggregate(plan: Aggregate) -> LogicalPlan:
    """A UDF of the keys or of the aggregates runs after the aggregation."""
    inner: list[NamedExpression] = []

    def is_after(expression: Expression) -> bool:
        if isinstance(expression, PythonUDF):
            return all(expression.canonical is not key.canonical for key in plan.grouping)
        return not isinstance(expression, AggregateExpression) and any(map(is_after, expression.children))

    def above(expression: Expression) -> Expression:
        if is_after(expression):
            return expression.map_children(above)
        if expression.foldable:
            return expression
        inner.append(expression if isinstance(expression, NamedExpression) else Alias.new(expression, "agg"))
        return inner[-1].attribute

    if not any(map(is_after, plan.columns)):
        return plan
    outer = Project(plan.columns, plan).map_expressions(above)
    return outer.with_children([plan.copy(columns=tuple(inner))])


@rule(order="up")
def extract_python_udfs(plan: LogicalPlan) -> LogicalPlan:
    """Project(f(a) + 1, t) -> Project(pythonUDF0 + 1, EvalPython(f(a), t))"""
    if isinstance(plan, EvalPython | MapInPandas) or not _has_udf(plan):
        return plan
    result = plan
    while _has_udf(result):
        result = _with_one_trip(result)
    return result if result.output_ids == plan.output_ids else Project(plan.output, result)


def _with_one_trip(plan: LogicalPlan) -> LogicalPlan:
    """Puts an EvalPython over each child, for those UDFs of one kind that can run there."""
    columns: dict[object, Attribute] = {}
    children = []
    for child in plan.children:
        ready = [udf for e in plan.expressions for udf in _ready_udfs(e, child) if _key(udf) not in columns]
        udfs = tuple(udf for udf in distinct(ready) if udf.eval_type == ready[0].eval_type)
        results = tuple(Attribute.new(f"pythonUDF{i}", udf.data_type) for i, udf in enumerate(udfs))
        columns.update(zip(map(_key, udfs), results, strict=True))
        children.append(EvalPython(udfs, results, child) if udfs else child)

    def read_result(expression: Expression) -> Expression:
        return columns.get(_key(expression), expression) if isinstance(expression, PythonUDF) else expression

    return plan.map_expressions(lambda e: e.transform_down(read_result)).with_children(children)


def _key(udf: PythonUDF) -> object:
    return udf.canonical if udf.deterministic else udf.result_id
