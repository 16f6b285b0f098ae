"""The printed answer of `cachelab advise`."""

from simulator.trace.advice import Advice, Suggestion, Trial, Work
from simulator.trace.wording import counted, listed, numbered, sentence
from visualize.drawing import Drawing
from visualize.report import print_lines
from visualize.styles import BAD, FAINT, GOOD, STRONG, WARNING
from visualize.text import duration, line, wrap

_PARTS = {
    "source_rows": "read from sources",
    "shuffled_rows": "shuffled",
    "udf_rows": "through UDFs",
    "stored_rows": "stored",
}
_TROUBLE = {"changes results": WARNING, "cannot tell": WARNING, "fails": BAD}


def print_advice(advice: Advice) -> None:
    print_lines(lambda width: advice_drawing(advice, width).lines)


def advice_drawing(advice: Advice, width: int) -> Drawing:
    page = Drawing(width)
    page.add(advice.script, style=STRONG)
    page.heading("As it is")
    for trial in advice.baseline:
        parts = [f"{rows:,} {what}" for part, what in _PARTS.items() if (rows := getattr(trial.work, part))]
        work = counted(trial.work.rows, "row") + (f": {', '.join(parts)}" if parts else "")
        _mode(page, trial, f"{work}. {_tasks(trial.work)}" if trial.outcome == "same results" else "")
    helps = [each for each in advice.suggestions if each.is_safe and each.saved_rows > 0]
    page.heading("Changes that save work")
    if not helps:
        tried = "None of the changes that were tried saves work and keeps the results."
        page.paragraph(tried if advice.suggestions else "No DataFrame is computed twice, and none is stored.")
    for rank, suggestion in enumerate(helps, 1):
        _suggestion(page, f"{rank}. ", suggestion, advice)
    if len(helps) > 1:
        page.paragraph("Each was tried alone, so their savings do not add up.", FAINT)
    if others := advice.suggestions[len(helps) :]:
        page.heading("Also tried")
    for suggestion in others:
        _suggestion(page, "·  ", suggestion, advice)
    page.gap()
    if advice.untried:
        page.paragraph(f"{counted(advice.untried, 'more place')} had less to gain, and went untried.", FAINT)
    if any(each.kind == "local checkpoint" for each in helps):
        page.paragraph("A local checkpoint, unlike a cache, fails the job if an executor is lost.", FAINT)
    modelled = " So is how serverless runs a query." * any(t.mode == "serverless" for t in advice.baseline)
    page.paragraph(f"Rows are counted from real reruns. Times (≈) are cachelab's model.{modelled}", FAINT)
    return page


def _suggestion(page: Drawing, lead: str, suggestion: Suggestion, advice: Advice) -> None:
    page.lines += wrap(line(suggestion.title, style=STRONG), page.width, lead)
    if suggestion.saved_rows > 0:
        lines = numbered("line", range(suggestion.line, suggestion.last_line + 1))
        how = {"replace": "Replace {} with:", "insert before": "Before {}, add:", "delete": "Delete {}."}
        page.paragraph(how[suggestion.edit].format(lines), lead="   ")
        if suggestion.paste:  # Neither wrapped nor cut, so that it can be copied.
            page.lines.append(line("     ", (suggestion.paste, GOOD)))
    for trial, before in zip(suggestion.trials, advice.baseline, strict=True):
        _mode(
            page,
            trial,
            _saving(trial, before.work) if trial.saved_rows or trial.outcome == "same results" else "",
        )
    page.gap()


def _mode(page: Drawing, trial: Trial, work: str) -> None:
    trouble = (f"{sentence(trial.outcome)}. ", _TROUBLE[trial.outcome]) if trial.outcome in _TROUBLE else ""
    words = line(work and f"{sentence(work)} ", trouble, trial.note)
    words.rstrip()
    page.lines += wrap(words, page.width, (f"   {trial.mode:<12}", FAINT))


def _saving(trial: Trial, before: Work) -> str:
    changes = {what: getattr(trial.work, part) - getattr(before, part) for part, what in _PARTS.items()}
    parts = [
        f"{abs(rows):,} {'more' if rows > 0 else 'fewer'} {what}" for what, rows in changes.items() if rows
    ]
    if not parts:
        return "changes nothing."
    rows, percent = counted(abs(trial.saved_rows), "row"), abs(trial.saved_rows) / max(before.rows, 1)
    total = f"{'saves' if trial.saved_rows > 0 else 'adds'} {rows} ({percent:.0%})"
    return f"{total if trial.saved_rows else 'breaks even'}: {listed(parts)}. {_tasks(trial.work)}"


def _tasks(work: Work) -> str:
    return f"{counted(work.tasks, 'task')}, ≈{duration(work.task_ms)}."
