"""NAME.json beside NAME.py: the facts of its run on Apache Spark, which tests can read without Java."""

import json
from collections.abc import Sequence
from pathlib import Path

from simulator.real.facts import ASPECTS, Facts


def read_recording(script: Path) -> Facts:
    recording = json.loads(script.with_suffix(".json").read_bytes())
    return {
        aspect: {int(line): lines for line, lines in recording[aspect].items()}
        for aspect in ASPECTS
        if aspect in recording
    }


def write_recording(script: Path, version: str, runs: Sequence[Facts]) -> list[str]:
    """Gives the aspects that are left out because Spark disagreed with itself."""
    unstable = [aspect for aspect in ASPECTS if any(run[aspect] != runs[0][aspect] for run in runs)]
    stable = {aspect: facts for aspect, facts in runs[0].items() if aspect not in unstable}
    text = json.dumps({"spark": version, "unstable": unstable, **stable}, indent=1, ensure_ascii=False)
    script.with_suffix(".json").write_text(text + "\n", encoding="utf-8")
    return unstable
