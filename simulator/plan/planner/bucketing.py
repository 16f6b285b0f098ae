"""Reading by bucket means one task for each, so it is done only if that saves a shuffle."""

from simulator.plan.partitioning import BroadcastDistribution, OrderedDistribution
from simulator.plan.physical.aggregates import AggregateExec
from simulator.plan.physical.base import SparkPlan
from simulator.plan.physical.basic import FilterExec, ProjectExec, SortExec
from simulator.plan.physical.exchange import Exchange
from simulator.plan.physical.files import FileSourceScanExec


def disable_unnecessary_bucketed_scans(
    plan: SparkPlan, wanted: bool = False, shuffled: bool = False, direct: bool = True
) -> SparkPlan:
    """`wanted`: an operator above needs clustered rows. `direct`: only simple operators are in between."""
    if isinstance(plan, FileSourceScanExec):
        needless = plan.is_bucketed and (not wanted or (shuffled and direct))
        return plan.copy(ignores_buckets=True).tagged_like(plan) if needless else plan
    needs = filter(None, plan.required_distributions())
    if any(not isinstance(need, BroadcastDistribution | OrderedDistribution) for need in needs):
        wanted, shuffled, direct = True, False, True
    elif isinstance(plan, Exchange):
        shuffled = True
    else:
        direct = direct and isinstance(plan, SortExec | ProjectExec | FilterExec | AggregateExec)
    return plan.map_children(
        lambda child: disable_unnecessary_bucketed_scans(child, wanted, shuffled, direct)
    )
