"""Each script under cases/ checks itself with `assert`, and with `# expect:` comments on its statements."""

import re
from itertools import groupby
from pathlib import Path

import pytest

CASES = sorted((Path(__file__).parent / "cases").glob("*.py"))


def leaves(plan):
    return [leaf for child in plan.children for leaf in leaves(child)] or [plan.name]


def holds(expectation, steps):
    scans = (leaf for step in steps for query in step.queries if query.job_ids for leaf in leaves(query.plan))
    read = {
        "snapshot" if leaf.startswith("Scan Snapshot") else "source" for leaf in scans if "Reused" not in leaf
    }
    error = steps[-1].error
    match expectation.split():
        case ["error"]:
            return error and error.condition not in (None, "NOT_SIMULATED", "CACHELAB_INTERNAL_ERROR")
        case ["error", name]:
            return error and (f"{error.condition}.".startswith(f"{name}.") or error.type == name)
        case ["jobs"] | ["no", "jobs"] as words:
            return any(step.jobs for step in steps) == (words == ["jobs"])
        case ["reads", what]:
            return read == ({"snapshot", "source"} if what == "both" else {what})
        case ["model"]:
            return any("cachelab's model" in notice.message for step in steps for notice in step.notices)
    raise ValueError(expectation)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case, simulate, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1] / "recordings")  # For its data folder.
    source = case.read_text(encoding="utf-8")
    run = simulate(source, "classic" if case.stem.startswith("classic") else "serverless", keep_going=True)
    unmet = []
    for line, group in groupby(run.steps, lambda step: step.statement):
        steps = list(group)
        text = "\n".join(source.split("\n")[line - 1 : steps[0].last_line])
        wanted = [each.strip() for found in re.findall(r"# expect: (.*)", text) for each in found.split(",")]
        missed = [each for each in wanted if not holds(each, steps)]
        if missed or (steps[-1].error and not any(each.startswith("error") for each in wanted)):
            unmet.append(f"line {line}: {missed} {steps[-1].error}")
    assert run.ended == "finished"
    assert not unmet, "\n".join(unmet)


def test_standard_mode_starts_later_and_gives_the_same_rows(simulate):
    quick, slow = (
        simulate("spark.range(3).show()", "serverless", performance_mode=mode)
        for mode in ("optimized", "standard")
    )
    assert quick.steps[0].start_ms < 60_000 < 240_000 <= slow.steps[0].start_ms <= 360_000
    assert quick.steps[0].stdout == slow.steps[0].stdout
    assert "cachelab's model" in slow.notices[0].message
