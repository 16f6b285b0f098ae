import os
import subprocess
import sys
from pathlib import Path

import pytest

from visualize.alignment import Alignment
from visualize.report import report_lines
from visualize.scene import Look
from visualize.tabs.index import SIDE_TABS

COMMAND = [sys.executable, "-m", "cachelab", "compare", str(Path(__file__).with_name("tour.json"))]


def printed(trace, width=100, **options):
    return "\n".join(text.plain for text in report_lines(trace, width, **options))


def test_report(tour, golden):
    golden("report", printed(tour))


@pytest.mark.parametrize("width", [40, 60, 80, 133])
def test_it_fits_the_width_and_stacks_the_sides_when_narrow(tour, width):
    lines = report_lines(tour, width)
    assert max(text.cell_len for text in lines) <= width
    assert any("─ │ serverless" in text.plain for text in lines) == (width >= 80)


@pytest.mark.parametrize("width", [24, 37, 97])
def test_every_tab_fits_at_every_step(tour, width):
    alignment = Alignment(tour)
    for position in range(len(alignment.moments)):
        for scene in [*alignment.scenes(position), alignment.scene(position, 0, beat=2)]:
            for name, draw in SIDE_TABS.items():
                drawing = draw(scene, Look(width))
                assert max(text.cell_len for text in drawing.lines) <= width, (name, scene.step.line)
                assert all(target.explain() for target in drawing.targets)


def test_loops_are_summed_up_unless_verbose(tour):
    assert printed(tour).count("━━ Line 20") == 2
    assert "3 more steps on line 20" in printed(tour)
    assert printed(tour, verbose=True).count("━━ Line 20") == 5


def test_one_run_prints_all_of_its_output(compare):
    trace = compare("for n in range(50):\n    print('row', spark.range(n).count())\n", modes=["classic"])
    assert printed(trace).count("┃  row") == 50


def test_two_scripts_face_each_other_where_their_lines_match(compare):
    start, end = "rows = spark.range(9)\n", "rows.count()\nrows.collect()\n"
    alignment = Alignment(compare(start + end, start + "rows.cache()\n" + end, modes=["classic"]))
    lines = [[scene.step.line for scene in alignment.scenes(at)] for at in range(len(alignment.moments))]
    assert lines == [[1, 1], [0, 2], [2, 3], [3, 4]]


def test_a_plan_of_any_size_is_drawn_in_brief(compare):
    source = """
rows = spark.range(2)
for n in range(40):
    rows = rows.union(spark.range(2))
for n in range(12):
    rows = rows.join(spark.range(3), "id")
rows.collect()
"""
    lines = report_lines(compare(source, modes=["classic"]), 40)
    assert len(lines) < 400
    assert max(text.cell_len for text in lines) <= 40


def test_a_long_chain_keeps_its_source_and_its_end(compare):
    source = "rows = spark.range(2)\nfor n in range(60):\n    rows = rows.sample(0.99, n)\nrows.collect()\n"
    report = printed(compare(source, modes=["classic"]))
    assert "▤ Range" in report
    assert report.count("○ Sample") == 15
    assert "45 more operators" in report


def test_a_pipe_gets_plain_text_in_any_locale():
    done = subprocess.run(COMMAND, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "東京" in done.stdout.decode()
    assert b"\x1b" not in done.stdout
    assert done.stderr == b""


def test_a_closed_pipe_is_no_error():
    with subprocess.Popen(COMMAND, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_verdict_says_once_that_an_item_rests_on_the_model(compare):
    trace = compare("rows = spark.range(9)\nearly = rows.distinct()\nrows.cache()\nearly.count()\n")
    modelled = [item for item in trace.verdict.items if item.modelled]
    told = printed(trace, 200).partition("Verdict")[2].partition("\n\n")[2]  # Below the summary.
    assert told.count("cachelab's model") == len(modelled) > 0
