"""Why a step did some work, or did not have to.

`stores` tells of hits and misses in caches, checkpoints and snapshots, and `changes` of what made or
dropped one. `work` tells of what no store held, and of the lineage. `stages` tells of skipped stages and
extra jobs.
"""

from collections import Counter

from simulator.trace.ledger import Ledger
from simulator.trace.model import Reason, Step
from simulator.trace.reasons import changes, stages, stores, work
from simulator.trace.wording import sentence

MOST_OF_A_CAUSE = 4
TOLD_ONCE = {"just run", "cache fill"}  # Adaptive execution does these in nearly every step.

# In the order that they are read: what decided the step comes first.
EXPLAINERS = (
    changes.lost_executors,
    stores.failures,
    stores.hits_and_misses,
    work.near_misses,
    work.uncached,
    work.udf_calls,
    stages.lost_shuffle_files,
    stages.skipped,
    stages.extra_jobs,
    changes.made,
    changes.dropped,
    changes.evictions,
    work.lineage,
)


def reasons_of(step: Step, ledger: Ledger, told: set[str]) -> list[Reason]:
    """The ledger has just taken the step in. `told` collects the causes that are not to be repeated."""
    if not (step.jobs or step.events or step.action):
        return []
    said: dict[str, Reason] = {}
    counts: Counter[str] = Counter()
    for reason in (reason for explainer in EXPLAINERS for reason in explainer(step, ledger)):
        reason.text, reason.lines = sentence(reason.text), sorted(set(reason.lines) - {0})
        if reason.text not in said and reason.cause not in told and counts[reason.cause] < MOST_OF_A_CAUSE:
            said[reason.text] = reason
            counts[reason.cause] += 1
    told |= TOLD_ONCE & counts.keys()
    reasons = list(said.values())
    if all(reason.cause in (*TOLD_ONCE, "depth", "pruned", "sampling") for reason in reasons):
        reasons[:0] = work.otherwise(step)
    return reasons
