"""NaN has many bit patterns and zero has two, but keys are compared by their bits.

Spark: NormalizeFloatingNumbers.
"""

from simulator.plan.conditions import conjoin, predicate
from simulator.plan.expressions import Call, Expression
from simulator.plan.join_keys import join_keys
from simulator.plan.logical import Join, LogicalPlan
from simulator.plan.optimizer.build import call
from simulator.plan.optimizer.rule import rule
from simulator.plan.types import DoubleType, FloatType

_MARK = "knownfloatingpointnormalized"


def normalized(key: Expression) -> Expression:
    if not isinstance(key.data_type, FloatType | DoubleType) or (isinstance(key, Call) and key.name == _MARK):
        return key
    return call(_MARK, key.data_type, call("normalizenanandzero", key.data_type, key))


@rule(Join)
def normalize_floating_numbers(join: Join) -> LogicalPlan:
    keys = join_keys(join)
    if all(normalized(key) is key for key in keys.left):
        return join
    equal = [predicate("=", normalized(a), normalized(b)) for a, b in zip(keys.left, keys.right, strict=True)]
    return join.copy(condition=conjoin([*equal, keys.rest]))
