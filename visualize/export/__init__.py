"""A trace as a file to take away: a page that steps through it, a drawing, or the trace itself."""

import os
from pathlib import Path
from typing import Literal

from simulator.trace import codec
from simulator.trace.model import Step, Trace
from visualize.alignment import Alignment
from visualize.export import layout
from visualize.operators import operator_names
from visualize.scene import Scene

type View = Literal["plan", "stages", "lineage"]

SUFFIXES = (".html", ".svg", ".png", ".dot", ".json")
TAB_VIEWS: dict[str, View] = {"SQL": "plan", "Jobs": "stages", "Stages": "stages", "Lineage": "lineage"}


class ExportError(Exception):
    """The file was not written, for the reason in the message."""


def check_destination(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise ExportError(
            f"The suffix chooses the format, so {path} must end in one of {', '.join(SUFFIXES)}."
        )
    if not os.path.isdir(path.parent):
        raise ExportError(f"There is no folder {path.parent}.")
    if os.path.isdir(path):
        raise ExportError(f"{path} is a folder.")
    if os.path.lexists(path) and not overwrite:
        raise ExportError(f"{path} exists. Choose another name, or pass --force to overwrite it.")


def export(
    trace: Trace,
    path: Path,
    *,
    view: View = "plan",
    line: int | None = None,
    side: int | None = None,
    scenes: list[Scene] | None = None,
    overwrite: bool = False,
) -> None:
    """A drawing shows the `view` of the given scenes, or else of the step at `line`."""
    check_destination(path, overwrite)
    if side is not None:
        if side >= len(trace.runs):
            raise ExportError("This trace has one run, so it has no right side.")
        trace = Trace(trace.version, [trace.runs[side]])
    suffix = path.suffix.lower()
    if suffix in (".json", ".html") and line is not None:
        raise ExportError(f"A {suffix} file holds every step. --line is for .svg, .png and .dot.")
    try:
        data = _content(trace, suffix, view, line, scenes)
    except layout.LayoutError as error:
        raise ExportError(f"Graphviz could not draw this ({error}). A .dot file needs no layout.") from None
    try:
        with path.open("wb" if overwrite else "xb") as file:
            file.write(data)
    except OSError as error:
        raise ExportError(f"Cannot write {path}: {error.strerror}.") from None


def _content(trace: Trace, suffix: str, view: View, line: int | None, scenes: list[Scene] | None) -> bytes:
    if suffix == ".json":
        return codec.encode(trace) + b"\n"
    if suffix == ".html":
        from visualize.export.page import html_page

        return html_page(Alignment(trace)).encode()

    from visualize.export.dot import picture

    source = picture(view, scenes or _scenes(Alignment(trace), view, line))
    return source.encode() if suffix == ".dot" else layout.render([source], suffix[1:])[0]


def _scenes(alignment: Alignment, view: View, line: int | None) -> list[Scene]:
    """With no line: the last lineage, or the first step whose plans differ, or the last that has any."""
    if view == "lineage" and line is None:
        return alignment.scenes(len(alignment.moments) - 1)

    def has_picture(step: Step) -> bool:
        return view == "lineage" or bool(step.queries if view == "plan" else step.jobs)

    def plans_differ(position: int) -> bool:
        queries = [step.queries for step in alignment.steps(position)]
        return all(queries) and len({operator_names(each[-1].plan) for each in queries}) > 1

    drawable = [at for at in range(len(alignment.moments)) if any(map(has_picture, alignment.steps(at)))]
    what = {"plan": "query", "stages": "job", "lineage": "step"}[view]
    if not drawable:
        raise ExportError(f"The script ran no {what}, so there is nothing to draw.")
    if line is None:
        return alignment.scenes(next(filter(plans_differ, drawable), drawable[-1]))
    for position in drawable:
        if any(line == s.line or s.statement <= line <= s.last_line for s in alignment.steps(position)):
            exact = alignment.position_of(line)
            return alignment.scenes(exact if exact in drawable and exact is not None else position)
    lines = sorted({step.line for position in drawable for step in alignment.steps(position)})
    raise ExportError(f"Line {line} ran no {what}. These lines did: {', '.join(map(str, lines[:30]))}.")
