"""The tabs in order. The verdict is about both sides at once, so it is drawn apart."""

from collections.abc import Callable

from visualize.drawing import Drawing
from visualize.scene import Look, Scene
from visualize.tabs import executors, jobs, lineage, output, sql, stages, storage

SIDE_TABS: dict[str, Callable[[Scene, Look], Drawing]] = {
    "SQL": sql.draw,
    "Jobs": jobs.draw,
    "Stages": stages.draw,
    "Storage": storage.draw,
    "Executors": executors.draw,
    "Lineage": lineage.draw,
    "Output": output.draw,
}
VERDICT = "Verdict"
TABS = [*SIDE_TABS, VERDICT]
