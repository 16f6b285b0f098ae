"""The equalities in a join's condition, which let it be hashed or sorted. Spark: ExtractEquiJoinKeys."""

import polars as pl
from msgspec import Struct

from simulator.functions.literals import literal_at
from simulator.functions.registry import lookup
from simulator.plan.conditions import conjoin, predicate
from simulator.plan.expressions import Call, Expression, split
from simulator.plan.logical import Join
from simulator.plan.types import polars_type


class JoinKeys(Struct, frozen=True):
    left: tuple[Expression, ...]
    right: tuple[Expression, ...]
    rest: Expression | None


def join_keys(join: Join) -> JoinKeys:
    pairs: list[tuple[Expression, Expression]] = []
    rest = []
    for part in split(join.condition):
        sides = _sides(part, join)
        if sides is None:
            rest.append(part)
        elif isinstance(part, Call) and part.name == "=":
            pairs.append(sides)
        else:  # Null keys never match, so `<=>` joins on a stand-in value and on being null.
            if polars_type(sides[0].data_type) != pl.Null:
                pairs.append((_or_default(sides[0]), _or_default(sides[1])))
            pairs.append((predicate("isnull", sides[0]), predicate("isnull", sides[1])))
    return JoinKeys(tuple(left for left, _ in pairs), tuple(right for _, right in pairs), conjoin(rest))


def _sides(condition: Expression, join: Join) -> tuple[Expression, Expression] | None:
    match condition:
        case Call("=" | "<=>" as name, (a, b)) if name == "<=>" or (a.references and b.references):
            for left, right in ((a, b), (b, a)):
                if left.references <= join.left.output_ids and right.references <= join.right.output_ids:
                    return left, right
    return None


def _or_default(key: Expression) -> Expression:
    dtype = polars_type(key.data_type)
    if dtype.is_nested() or dtype in (pl.String, pl.Binary):
        empties: dict[type, object] = {pl.List: [], pl.Struct: {}}
        default = pl.Series([empties.get(type(dtype), "")]).cast(dtype, strict=False)
    else:
        default = pl.Series([0]).cast(dtype)
    return Call(lookup("coalesce"), (key, literal_at(default, key.data_type)), key.data_type)


def null_aware_keys(join: Join) -> JoinKeys | None:
    """NOT IN on one column: an anti join on `a = b OR isnull(a = b)`."""
    match join:
        case Join(how="LeftAnti", condition=Call("or", (Call("=") as equal, Call("isnull", (tested,))))):
            if (sides := _sides(equal, join)) and tested.canonical is equal.canonical:
                return JoinKeys((sides[0],), (sides[1],), None)
    return None
