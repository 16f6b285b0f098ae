"""The printed replay, for `run` and `compare`."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from rich.cells import chop_cells
from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from simulator.trace.model import Job, Trace
from simulator.trace.wording import counted
from visualize import narration
from visualize.alignment import Alignment, worth_showing
from visualize.drawing import Drawing
from visualize.operators import operators
from visualize.scene import Look, Scene, facing
from visualize.styles import BAD, FAINT, STAGE, STRONG
from visualize.tabs import output, sql, storage, verdict
from visualize.text import beside, flow, line, rule, wrap

NARROWEST_SIDE = 38
WIDEST_REPORT = 160
MOST_OUTPUT = 30  # Lines for each step of a comparison.
MOST_JOBS = 6


def print_report(trace: Trace, *, verbose: bool = False) -> None:
    print_lines(lambda width: report_lines(trace, width, verbose=verbose))


def print_lines(draw: Callable[[int], list[Text]]) -> None:
    """`draw` is given the terminal's width."""
    console = Console()
    lines = draw(min(console.width, WIDEST_REPORT))
    if console.encoding != "utf-8":
        console.file.reconfigure(encoding="utf-8")  # type: ignore[attr-defined]
    if console.color_system is None:
        drawn: Iterable[Segment] = (Segment(f"{text.plain}\n") for text in lines)
    else:
        drawn = (part for text in lines for part in text.render(console, "\n"))
    # Rich exits when the reader goes away, as `head` does. The exit status is the verdict's to give.
    with suppress(SystemExit):
        console.print(Segments(drawn), crop=False)


def report_lines(trace: Trace, width: int, *, verbose: bool = False) -> list[Text]:
    return _Report(Alignment(trace), width, verbose).lines()


class _Report:
    def __init__(self, alignment: Alignment, width: int, verbose: bool) -> None:
        self.alignment, self.width, self.verbose = alignment, width, verbose
        self.page = Drawing(width)
        self.drawn: dict[Hashable, int] = {}  # The line at which each plan was first drawn.
        # One run is a way to run the script, so all of its output is printed.
        whole = len(alignment.histories) == 1 and alignment.trace.runs[0].ended != "interrupted"
        self.most_output = None if verbose or whole else MOST_OUTPUT

    def lines(self) -> list[Text]:
        alignment = self.alignment
        modes = " and ".join(dict.fromkeys(run.mode for run in alignment.trace.runs))
        heading = [
            line(alignment.title, style=STRONG),
            line(modes),
            *(line(s, style=FAINT) for s in alignment.settings),
        ]
        self.page.lines += flow(heading, self.width)
        positions = range(len(alignment.moments)) if self.verbose else alignment.active
        for _, statement in groupby(
            positions, lambda at: [step.statement for step in alignment.steps(at)][:1]
        ):
            self._statement(statement)
        for section in (verdict.work, verdict.findings, verdict.verdict):
            if (drawing := section(alignment, self.width)).lines:
                self.page.gap()
                self.page.extend(drawing)
        return self.page.lines

    def _statement(self, positions: Iterator[int]) -> None:
        for shown, group in groupby(worth_showing(self.alignment, positions), lambda pair: pair[1]):
            scenes = [self.alignment.scenes(position) for position, _ in group]
            if shown or self.verbose:
                for each in scenes:
                    self._step(each)
            else:
                self._passes(scenes)

    def _step(self, scenes: list[Scene]) -> None:
        ran = [scene for scene in scenes if scene.ran]
        if not ran:
            return
        actions = " / ".join(dict.fromkeys(scene.step.action for scene in ran if scene.step.action))
        numbers = " / ".join(dict.fromkeys(str(scene.step.line) for scene in ran))
        self._title(f"Line {numbers}{' · ' + actions if actions else ''}")
        for text in {text.plain: text for scene in ran for text in self._code(scene)}.values():
            self.page.add(text)
        self._output([scene.step.stdout for scene in scenes])
        if any(
            scene.step.queries or scene.step.jobs or scene.step.events or scene.step.error for scene in ran
        ):
            self._work(scenes)
        for reason in narration.reasons(scenes):
            self.page.lines += wrap(reason, self.width, ("» ", STAGE))

    def _title(self, title: str) -> None:
        self.page.gap()
        self.page.lines.append(rule(line(("━━ ", FAINT), (title, STRONG)), self.width, "━"))

    def _code(self, scene: Scene) -> Iterator[Text]:
        step = scene.step
        short = step.last_line - step.statement < 8 and step.statement <= step.line <= step.last_line
        numbers = range(step.statement, step.last_line + 1) if short else sorted({step.statement, step.line})
        side = "" if self.alignment.same_script else f"{scene.history.label}:"
        for number in numbers:
            if source := scene.history.source_line(number):
                yield line((f"{side}{number:>{0 if side else 4}}  ", FAINT), source)

    def _output(self, printed: Sequence[str]) -> None:
        same = len(set(printed)) == 1
        drawings = [Drawing(self.width) for _ in printed[: 1 if same else None]]
        for drawing, words in zip(drawings, printed, strict=False):
            drawing.verbatim(words, self.most_output)
            if len(printed) > 1:
                room = max(self.width - 6 * same, 8)
                drawing.lines = [
                    line(part) for text in drawing.lines for part in chop_cells(text.plain, room) or [""]
                ]
        if same:
            self.page.lines += [line(("   ┃  ", FAINT), text) for text in drawings[0].lines]
        else:
            self._sides(drawings, "{} printed")

    def _column(self) -> int:
        column = (self.width - 3) // 2
        return column if len(self.alignment.histories) == 2 and column >= NARROWEST_SIDE else self.width

    def _sides(self, drawings: list[Drawing], title: str = "{}") -> None:
        labels = [line(title.format(history.label), style=STRONG) for history in self.alignment.histories]
        column = self._column()
        if len(drawings) == 1:
            self.page.extend(drawings[0])
        elif [text.plain for text in drawings[0].lines] == [text.plain for text in drawings[1].lines]:
            self.page.lines += [rule(("both sides", STRONG), self.width), *drawings[0].lines]
        elif column < self.width and all(text.cell_len <= column for d in drawings for text in d.lines):
            left, right = ([rule(label, column), *d.lines] for label, d in zip(labels, drawings, strict=True))
            self.page.lines += beside(left, right, column)
        else:
            for label, drawing in zip(labels, drawings, strict=True):
                self.page.lines += [rule(label, self.width), *drawing.lines]

    def _work(self, scenes: list[Scene]) -> None:
        self._sides([self._side(scene, Look(self._column(), other)) for scene, other in facing(scenes)])

    def _side(self, scene: Scene, look: Look) -> Drawing:
        drawing = Drawing(look.width)
        step = scene.step
        nodes = (node for query in step.queries for node in operators(query.plan, under_caches=True))
        plans = tuple((node.name, node.rows, node.store) for node in nodes)
        plan = (scene.history.label, plans)
        if step.queries and plan in self.drawn and not self.verbose:
            drawing.paragraph(f"Operators and row counts as on line {self.drawn[plan]}.", FAINT)
        else:
            self.drawn[plan] = step.line
            drawing.extend(sql.plans(scene, look))
        jobs = step.jobs if self.verbose else step.jobs[:MOST_JOBS]
        for job in jobs:
            drawing.lines += _job_lines(job, look.width)
        drawing.more(len(step.jobs) - len(jobs), "jobs")
        drawing.extend(storage.changes(scene, look.width))
        if step.error and step.error.follows and not self.verbose:
            text = f"{step.error.name}, which only follows from line {step.error.follows}."
            drawing.paragraph(text, FAINT, "✗ ")
        elif step.error:
            drawing.extend(output.failure(scene, step.error, look.width))
        if not drawing.lines:
            drawing.add("No work." if scene.ran else "Did not run.", style=FAINT)
        return drawing

    def _passes(self, moments: list[list[Scene]]) -> None:
        numbers = sorted({scene.step.line for scenes in moments for scene in scenes if scene.ran})
        where = f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
        self._title(f"{counted(len(moments), 'more step')} on {where}")
        sides = list(zip(*moments, strict=True))
        self._output(["".join(scene.step.stdout for scene in scenes) for scenes in sides])
        drawings = [Drawing(self._column()) for _ in sides]
        for drawing, scenes in zip(drawings, sides, strict=True):
            drawing.paragraph(narration.work_done(scenes))
        self._sides(drawings)


def _job_lines(job: Job, width: int) -> list[Text]:
    """The stages that ran, by their numbers of tasks."""
    ran = [stage.task_count for stage in job.stages if not stage.skipped]
    tasks = " + ".join(f"{number:,}" for number in ran) + " tasks"
    notes = [] if job.purpose == "result" else [job.purpose]
    if skipped := len(job.stages) - len(ran):
        notes.insert(0, f"{counted(skipped, 'stage')} skipped")
    summary = line(
        tasks if 1 < len(ran) <= 12 else counted(sum(ran), "task"),
        (" failed" * job.failed, BAD),
        ("".join(f" · {note}" for note in notes), FAINT),
    )
    return wrap(summary, width, (f"Job {job.id}  ", STAGE))
