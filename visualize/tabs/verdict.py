"""The end of a replay: the work that each side did, the findings, and the verdict."""

from simulator.trace.model import Finding, Verdict
from simulator.trace.wording import sentence
from visualize.alignment import Alignment
from visualize.drawing import Column, Drawing, Row
from visualize.history import History, stages_of
from visualize.narration import notice_line
from visualize.styles import BAD, DIFFERENT, FAINT, GOOD, STRONG, WARNING
from visualize.text import line, prose, wrap

_OUTCOMES = {0: ("✓", GOOD), 1: ("✗", BAD)}
_ENDINGS = {
    "stopped": "stopped at an error",
    "interrupted": "was interrupted",
    "running": "had not finished",
}


def draw(alignment: Alignment, width: int) -> Drawing:
    drawing = Drawing(width)
    for section in (verdict, findings, work):
        drawing.gap()
        drawing.extend(section(alignment, width))
    return drawing


def work(alignment: Alignment, width: int) -> Drawing:
    drawing = Drawing(width)
    drawing.heading("Work")
    figures = [_figures(history) for history in alignment.histories]
    rows = []
    for name in figures[0]:
        values = [each[name] for each in figures]
        differs = len(set(values)) > 1 and not any("≈" in value for value in values)
        rows.append(Row([name, *values, ("≠" if differs else "", DIFFERENT)]))
    labels = [Column(history.label[-max(width // 2 - 13, 10) :]) for history in alignment.histories]
    drawing.table([Column("", words=True), *labels, Column("")], rows)
    if any(history.about for history in alignment.histories):
        drawing.paragraph("≈ marks a modelled size or time.", FAINT)
    if any(run.mode == "serverless" for run in alignment.trace.runs):
        note = "Jobs, stages and storage on serverless are cachelab's model: it shows only a query profile."
        drawing.paragraph(note, FAINT)
    for history in alignment.histories:
        if ending := _ENDINGS.get(history.run.ended):
            drawing.paragraph(
                f"The {history.label} run {ending}, so this is only its work until then.", FAINT
            )
    notices = {notice.message: notice for run in alignment.trace.runs for notice in run.notices}
    for notice in notices.values():
        drawing.lines += wrap(notice_line(notice), width)
    return drawing


def _figures(history: History) -> dict[str, str]:
    steps = history.run.steps
    stages = [stage for step in steps for stage in stages_of(step)]
    total = history.total(stages)
    skipped = sum(stage.skipped for stage in stages)
    stored = max((sum(e.memory_bytes + e.disk_bytes for e in step.storage) for step in steps), default=0)
    counts = {
        "Jobs": sum(len(step.jobs) for step in steps),
        "Stages run": len(stages) - skipped,
        "Stages skipped": skipped,
        "Tasks": total.tasks,
        "Source rows read": total.source_rows,
        "Rows shuffled": total.write_records,
    }
    modelled = {"Most stored": history.size(stored), "Task time": history.duration(total.time_ms)}
    return {name: f"{number:,}" for name, number in counts.items()} | modelled


def findings(alignment: Alignment, width: int) -> Drawing:
    drawing = Drawing(width)
    found: dict[tuple[str, int, str], tuple[Finding, list[str]]] = {}
    for history in alignment.histories:
        for finding in history.run.findings:
            _, labels = found.setdefault((finding.code, finding.line, finding.evidence), (finding, []))
            labels.append(history.label)
    if found:
        drawing.heading("Findings")
    for index, (finding, labels) in enumerate(sorted(found.values(), key=lambda pair: pair[0].line)):
        if index:
            drawing.gap()
        sides = f" · {labels[0]}" if len(labels) < len(alignment.histories) else ""
        title = line(
            line(prose(finding.title), style=STRONG),
            (f"  line {finding.line} · {finding.code}{sides}", FAINT),
        )
        drawing.lines += wrap(title, width, ("▲ ", WARNING))
        drawing.paragraph(finding.evidence, lead="  ")
        drawing.fix(finding.fix)
    return drawing


def verdict(alignment: Alignment, width: int) -> Drawing:
    drawing = Drawing(width)
    if result := alignment.trace.verdict:
        drawing.heading("Verdict")
        drawing.lines += wrap(line(headline(result), (f"  baseline: {result.baseline}", FAINT)), width)
        drawing.paragraph(result.summary, lead="  ")
        for item in result.items:
            drawing.gap()
            condition = f"[{item.condition}] " if item.condition and item.condition not in item.text else ""
            lead = f"  line {item.line}: " if item.line else "  "
            drawing.paragraph(condition + item.text, lead=(lead, STRONG))
            for row in item.rows:
                drawing.paragraph(row, lead="    ")
            drawing.fix(item.fix or "", indent=4)
            if item.replacement:
                drawing.verbatim(f"    Paste: {item.replacement}")
            if item.modelled and "cachelab's model" not in item.text:
                drawing.paragraph("This rests on cachelab's model: Databricks does not say.", FAINT, "    ")
    return drawing


def headline(result: Verdict) -> tuple[str, str]:
    sign, style = _OUTCOMES.get(result.exit_status, ("?", WARNING))
    return f"{sign} {sentence(result.outcome)}", f"bold {style}"
