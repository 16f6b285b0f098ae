"""Each script under recordings/ must do what Apache Spark did, as recorded in the .json file beside it."""

import shutil
import tomllib
from pathlib import Path

import pytest

from simulator.real.facts import facts_of, first_difference
from simulator.real.recordings import read_recording

RECORDINGS = Path(__file__).parent / "recordings"
KNOWN = tomllib.loads((RECORDINGS / "known_differences.toml").read_text(encoding="utf-8"))
SCRIPTS = sorted(script for script in RECORDINGS.rglob("*.py") if script.with_suffix(".json").exists())


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script_agrees_with_spark(script, simulate, tmp_path, monkeypatch):
    shutil.copytree(RECORDINGS / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    spark = read_recording(script)
    # The blank line is the one that `simulate` takes off.
    run = simulate("\n" + script.read_text(encoding="utf-8"), keep_going=True)
    ours, known = facts_of(run), KNOWN.get(script.stem, {})

    report = []
    for aspect in spark:
        difference = first_difference(aspect, spark, ours)
        if difference and aspect not in known:
            report += [f"{aspect}, line {difference.line}:", *(f"  {row}" for row in difference.rows())]
        elif aspect in known and not difference:
            report.append(f"{aspect} agrees: take it out of known_differences.toml")
    if report:
        errors = [
            f"line {s.error.line}: {s.error.message}" for s in run.steps if s.error and not s.error.follows
        ]
        pytest.fail("\n".join(report + errors[:3]), pytrace=False)
