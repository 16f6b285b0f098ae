"""The SQL tab: each query's plan, drawn or in Spark's text."""

from simulator.trace.model import PlanNode, Query
from visualize.drawing import Drawing
from visualize.graph import Node, PlanGraph
from visualize.rails import draw_graph
from visualize.scene import Look, PlanView, Scene
from visualize.styles import FAINT
from visualize.tabs.common import MOST_SECTIONS, explain_absence
from visualize.tabs.storage import changes

TITLES: dict[PlanView, str] = {
    "initial": "AQE's initial plan",
    "physical": "Physical plan",
    "optimized": "Optimized logical plan",
    "analyzed": "Analyzed logical plan",
}


def draw(scene: Scene, look: Look) -> Drawing:
    drawing = Drawing(look.width)
    if scene.step.error or not scene.step.queries:
        explain_absence(drawing, scene, "query").gap()
    drawing.extend(plans(scene, look))
    drawing.gap()
    drawing.extend(changes(scene, look.width))
    return drawing


def plans(scene: Scene, look: Look) -> Drawing:
    drawing = Drawing(look.width)
    queries = scene.step.queries
    for index, query in enumerate(queries[:MOST_SECTIONS]):
        title = [f"Query {query.id}", query.action] if len(queries) > 1 else []
        if heading := " · ".join(filter(None, [*title, TITLES.get(look.plan)])):
            drawing.heading(heading)
        if look.plan in ("graph", "initial"):
            if look.plan == "initial" and not query.initial_plan:
                drawing.paragraph("AQE did not plan this query, so this plan is also the final one.", FAINT)
            drawing.extend(draw_graph(plan_graph(scene, index, look), look.width))
        elif look.plan in query.texts:
            drawing.verbatim(query.texts[look.plan], most=500)
        else:
            drawing.paragraph("The trace does not have this text.", FAINT)
    drawing.more(len(queries) - MOST_SECTIONS, "queries")
    return drawing


def plan_graph(scene: Scene, index: int, look: Look) -> Node:
    def plan_of(query: Query) -> PlanNode:
        return (query.initial_plan if look.plan == "initial" else None) or query.plan

    # Counted from the end, because a side may run a query of its own first, as for a snapshot.
    others = look.other.step.queries if look.other else []
    from_end = len(scene.step.queries) - index
    other = plan_of(others[-from_end]) if from_end <= len(others) else None
    query = scene.step.queries[index]
    return PlanGraph(scene, query, look.open_caches).build(plan_of(query), other)
