"""From a function's name to a call. Spark: ResolveFunctions and ResolveLambdaVariables."""

from typing import TYPE_CHECKING

from simulator.errors import AnalysisException
from simulator.functions.literals import literal
from simulator.functions.registry import lookup
from simulator.functions.resolve import resolve_call
from simulator.plan.analyzer.checks import check_not_nested
from simulator.plan.analyzer.markers import Grouping, OuterGenerator, TimeWindow
from simulator.plan.compound import LambdaFunction, LambdaVariable
from simulator.plan.expressions import Alias, Expression, Literal, new_expr_id
from simulator.plan.unresolved import (
    UnresolvedAttribute,
    UnresolvedExtractValue,
    UnresolvedFunction,
    UnresolvedLambda,
    UnresolvedStar,
)

if TYPE_CHECKING:
    from simulator.plan.analyzer.resolver import Resolver

_OUTER_GENERATORS = {"explode_outer", "posexplode_outer", "inline_outer"}


def resolve_function(resolver: Resolver, function: UnresolvedFunction) -> Expression:
    name, args = function.name.lower(), function.args
    if udf := resolver.analyzer.session.udfs.get(name):
        return udf(resolver.resolve_all(args))
    if name in ("grouping", "grouping_id"):
        return Grouping(name, resolver.resolve_all(args))
    if name == "window":
        return TimeWindow(resolver.resolve_all(args))
    if name in _OUTER_GENERATORS:
        return OuterGenerator(resolve_function(resolver, function.copy(name=name.removesuffix("_outer"))))
    if name == "count" and not function.is_distinct and _is_bare_star(args):
        args = (literal(1),)
    resolver = resolver.for_arguments_of(name)
    if name in ("struct", "arrays_zip"):
        resolved = tuple([_field(resolver, arg) for arg in resolver.expand_stars(args)])
    elif any(isinstance(arg, UnresolvedLambda) for arg in args):
        resolved = _with_lambdas(resolver, name, args)
    else:
        resolved = tuple(
            [
                resolver.named(a) if resolver.is_naming and isinstance(a, Alias) else resolver.resolve(a)
                for a in resolver.expand_stars(args)
            ]
        )
    check_not_nested(resolved)
    return resolve_call(
        name,
        resolved,
        resolver.settings,
        is_distinct=function.is_distinct,
        filter=function.filter and resolver.resolve(function.filter),
        ignore_nulls=function.ignore_nulls,
    )


def _is_bare_star(args: tuple[Expression, ...]) -> bool:
    return len(args) == 1 and isinstance(args[0], UnresolvedStar) and not args[0].target


def _field(resolver: Resolver, argument: Expression) -> Expression:
    """These functions name each field after its argument."""
    match argument:
        case Alias() | UnresolvedAttribute():
            return resolver.named(argument)
        case UnresolvedExtractValue(_, Literal(str(name))):
            return Alias.new(resolver.resolve(argument), name)
    return resolver.resolve(argument)


def _with_lambdas(resolver: Resolver, name: str, args: tuple[Expression, ...]) -> tuple[Expression, ...]:
    """A lambda's variables get their types from the arguments before it."""
    resolved: list[Expression] = []
    for arg in args:
        if not isinstance(arg, UnresolvedLambda):
            resolved.append(resolver.resolve(arg))
            continue
        lambda_types = lookup(name).lambda_types
        if lambda_types is None:
            message = f"`{name}` does not take a lambda."
            raise AnalysisException(
                "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", message, sqlstate="42K0D"
            )
        types = lambda_types(resolved)
        if len(arg.variables) > len(types):
            message = f"The lambda of `{name}` takes at most {len(types)} arguments."
            raise AnalysisException(
                "INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message, sqlstate="42K0D"
            )
        variables = tuple(
            LambdaVariable(variable, data_type, nullable, new_expr_id())
            for variable, (data_type, nullable) in zip(arg.variables, types, strict=False)
        )
        inner = resolver.with_variables({resolver.fold(variable.name): variable for variable in variables})
        resolved.append(LambdaFunction(inner.resolve(arg.body), variables))
    return tuple(resolved)
