"""Plans and stage DAGs as trees of nodes in stages, ready to be drawn in text or by Graphviz."""

from difflib import SequenceMatcher
from functools import partial

from msgspec import Struct
from rich.text import Text

from simulator.trace.model import Job, PlanNode, Query, RddInfo, Stage
from simulator.trace.wording import counted
from visualize import operators, styles
from visualize.drawing import Explain
from visualize.history import stages_of
from visualize.scene import Scene
from visualize.styles import FAINT, Mark
from visualize.text import line

# A loop can make a plan of any size. What is past these is summed up in one node.
MOST_NODES = 120
MOST_INPUTS = 8
CHAIN_ENDS = 8  # Of a long chain in one stage, this many are drawn at each end.


class Group(Struct, eq=False):
    """The frame around the nodes of one stage."""

    title: str
    style: str = styles.STAGE
    stage: int | None = None

    @property
    def idle(self) -> bool:
        return self.style == FAINT


class Node(Struct, eq=False):
    label: str
    mark: Mark
    group: Group | None  # None for an exchange, which lies between two stages.
    inputs: list[Node] = []
    note: str = ""
    rows: int | None = None
    idle: bool = False
    differs: bool = False
    key: str = ""
    explain: Explain | None = None

    def size(self) -> int:
        return 1 + sum(node.size() for node in self.inputs)


def _more(number: int, noun: str, group: Group | None) -> Node:
    return Node(counted(number, f"more {noun}"), styles.FOLDED, group, idle=True)


def stage_group(stage: Stage, scene: Scene) -> Group:
    if stage.skipped:
        state, style = "skipped", FAINT
    elif stage.id in scene.pending:
        state, style = "pending", FAINT
    elif stage.failure:
        state, style = "failed", styles.BAD
    else:
        state, style = counted(stage.task_count, "task"), styles.STAGE
    return Group(f"Stage {stage.id} · {state}", style, stage.id)


class PlanGraph:
    def __init__(self, scene: Scene, query: Query, open_caches: bool | None) -> None:
        self.scene, self.query, self.open_caches = scene, query, open_caches
        self.stages = {stage.id: stage for stage in stages_of(scene.step)}
        self.different: set[int] = set()
        self.count = 0

    def build(self, plan: PlanNode, other: PlanNode | None = None) -> Node:
        if other:
            nodes = operators.operators(plan)[:MOST_NODES]
            ours, theirs = (operators.operator_names(each)[:MOST_NODES] for each in (plan, other))
            self.different = set(map(id, nodes))
            for start, _, length in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks():
                self.different -= set(map(id, nodes[start : start + length]))
        root = self._node(plan, None, idle=False)
        jobs = [job for job in self.scene.step.jobs if job.stages and job.query == self.query.id]
        if root.group is None and jobs and not (last := jobs[-1].stages[-1]).shuffle:
            # The plan ends at a shuffle, but a stage still has to read it.
            return Node("reads the shuffle", styles.OPERATOR, stage_group(last, self.scene), [root])
        return root

    def _node(self, plan: PlanNode, group: Group | None, *, idle: bool, depth: int = 0) -> Node:
        plan = operators.unwrapped(plan)
        if depth == CHAIN_ENDS and len(chain := operators.chain(plan)) > 2 * CHAIN_ENDS:
            middle = _more(len(chain) - CHAIN_ENDS, "operator", group)
            middle.inputs = [self._node(chain[-CHAIN_ENDS], group, idle=idle)]
            return middle
        self.count += 1
        if self.count > MOST_NODES:
            return _more(len(operators.operators(plan)), "operator", group)
        group = self._group(plan, group, idle=idle)
        pending = plan.stage in self.scene.pending
        node = Node(
            plan.name.strip(),
            operators.mark_of(plan),
            group,
            note=operators.gist(plan) if plan.store is None else self.scene.history.store_name(plan.store),
            rows=None if pending else plan.rows,
            idle=idle or pending or (plan.rows is None and group is not None and group.idle),
            differs=id(plan) in self.different,
            key=f"node {id(plan)}",
            explain=partial(self._explain, plan),
        )
        if operators.reads_cache(plan) and plan.children:
            under = operators.operators(plan.children[0], under_caches=True)
            ran = any(each.rows is not None for each in under)
            idle = not ran
            if not (ran if self.open_caches is None else self.open_caches):
                label = "cached plan" if ran else "cached plan, not run"
                note = f"({counted(len(under), 'operator')})"
                node.inputs = [Node(label, styles.FOLDED, group, note=note, idle=True)]
                return node
        for child in plan.children[:MOST_INPUTS]:
            node.inputs.append(self._node(child, group, idle=idle, depth=depth + 1 if group else 0))
        if len(plan.children) > MOST_INPUTS:
            node.inputs.append(_more(len(plan.children) - MOST_INPUTS, "input", group))
        return node

    def _group(self, plan: PlanNode, below: Group | None, *, idle: bool) -> Group | None:
        if operators.is_exchange(plan):
            return None
        if below and plan.stage in (None, below.stage):
            return below
        # A node such as CollectLimit runs on the driver. It is drawn with the stage that feeds it.
        if plan.stage is None:
            feeding = (node for node in operators.chain(plan) if not operators.is_exchange(node))
            plan = next((node for node in feeding if node.stage is not None), plan)
        if plan.stage in self.stages:
            return stage_group(self.stages[plan.stage], self.scene)
        if idle or (self.scene.step.error and plan.rows is None):
            return Group("not run", FAINT, plan.stage)
        return Group("" if self.query.job_ids else "on the driver", styles.STAGE, plan.stage)

    def _explain(self, plan: PlanNode) -> list[Text]:
        mark = operators.mark_of(plan)
        facts = ["It did not run here" if plan.rows is None else f"{counted(plan.rows, 'row')} out"]
        if plan.stage is not None:
            facts.append(f"stage {plan.stage}")
        if plan.store is not None and (store := self.scene.history.stores.get(plan.store)):
            facts.append(f"reads the {store.kind} from line {store.line}")
        if id(plan) in self.different:
            facts.append("≠ the other side does not have it here")
        return [
            line((f"{mark.sign} {plan.name.strip()}  ", f"bold {mark.style}"), operators.sentence(plan)),
            line(" · ".join(facts), ("   " + plan.detail.strip()[:2000], FAINT)),
        ]


def _last_rdd(stage: Stage) -> int:
    """The one that no other is made from. A cache's id is older than its parent's, so ids do not tell."""
    parents = {parent for rdd in stage.rdds for parent in rdd.parents}
    return next((rdd.id for rdd in reversed(stage.rdds) if rdd.id not in parents), -1)


class JobGraph:
    """A job's stages with the RDDs in each, as in the Spark UI's DAG visualization."""

    def __init__(self, job: Job, scene: Scene) -> None:
        self.job, self.scene = job, scene
        self.stages = {stage.id: stage for stage in job.stages}
        self.drawn: set[int] = set()
        self.count = 0

    def build(self) -> Node:
        return self._stage(self.job.stages[-1])

    def _stage(self, stage: Stage) -> Node:
        group = stage_group(stage, self.scene)
        if stage.id in self.drawn:
            return Node("drawn already", styles.FOLDED, group, idle=True)
        self.drawn.add(stage.id)
        parents = [self.stages[parent] for parent in stage.parents if parent in self.stages]
        rdds = {rdd.id: rdd for rdd in stage.rdds} or {-1: RddInfo(-1, stage.name)}
        return self._rdd(rdds[_last_rdd(stage)], rdds, parents, group)

    def _rdd(self, rdd: RddInfo, rdds: dict[int, RddInfo], parents: list[Stage], group: Group) -> Node:
        self.count += 1
        if self.count > MOST_NODES:
            return Node("more RDDs", styles.FOLDED, group, idle=True)
        top = rdd  # One operator may make several RDDs in a row, which share a box.
        while len(top.parents) == 1 and (up := rdds.get(top.parents[0])) and not up.cached:
            if (up.name, up.operator) != (rdd.name, rdd.operator) or up.name == "Exchange":
                break
            top = up
        mark = styles.OPERATOR if rdd.name == "InMemoryTableScan" else operators.mark_of(PlanNode(rdd.name))
        node = Node(
            rdd.name.strip(),
            styles.CACHE if rdd.cached else mark,
            group,
            note=f"[{rdd.id}] cached" if rdd.cached else f"[{rdd.id}]" if rdd.id >= 0 else "",
            rows=None if group.idle else rdd.rows,
            idle=group.idle or (rdd.rows is None and not self.scene.run.measured and not rdd.cached),
        )
        inside = [rdds[parent] for parent in top.parents if parent in rdds]
        outside = [stage for stage in parents if _last_rdd(stage) in top.parents]
        if not inside and not outside and top is next(iter(rdds.values())):
            outside = [stage for stage in parents if not stage.rdds or not top.parents]
        for each in inside[:MOST_INPUTS]:
            node.inputs.append(self._rdd(each, rdds, parents, group))
        node.inputs += map(self._stage, outside[:MOST_INPUTS])
        if (left_out := len(inside) + len(outside) - len(node.inputs)) > 0:
            node.inputs.append(_more(left_out, "input", group))
        return node
