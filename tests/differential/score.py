"""How many recorded random pipelines agree with Spark, aspect by aspect: python score.py FOLDER"""

import sys
from collections import defaultdict
from pathlib import Path

from simulator.real.facts import facts_of
from simulator.real.recordings import read_recording
from simulator.script.header import options_of
from simulator.script.runner import simulate
from simulator.script.targets import load_script

total, differing = 0, defaultdict(set)
for path in sorted(Path(sys.argv[1]).resolve().glob("random_*.py")):
    script, spark = load_script(path, path.read_bytes()), read_recording(path)
    ours = facts_of(simulate(script, "classic", options_of(script, {"keep_going": True})))
    lines = path.read_text(encoding="utf-8").splitlines()
    starts = [number for number, line in enumerate(lines, 1) if line.startswith("df = ")]
    total += len(starts)
    for aspect, theirs in spark.items():
        wrong = (line for line in {*theirs, *ours[aspect]} if theirs.get(line) != ours[aspect].get(line))
        differing[aspect] |= {f"{path.name}:{max(s for s in [0, *starts] if s <= line)}" for line in wrong}

for aspect, pipelines in differing.items():
    print(f"{aspect:8} {total - len(pipelines)}/{total}", *sorted(pipelines))
