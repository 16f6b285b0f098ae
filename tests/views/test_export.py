import json
import re
from xml.etree import ElementTree

import pytest

from simulator.trace import codec
from visualize.alignment import Alignment
from visualize.export import ExportError, export
from visualize.report import report_lines
from visualize.tabs.index import TABS

# Markup of Rich, Textual, HTML and Graphviz, and a terminal's escape code.
NAME = '[bold]</script>"&\\N$x\x1b[31m'
SHOWN = NAME.replace("\x1b", "␛")
AWKWARD = f"""
name = {NAME!r}  # [/red] </script> <!--
rows = spark.createDataFrame([(name, 1)], [name, "n"]).repartition(2, "`" + name + "`")
print(rows.collect()[0][0])
raise ValueError(name)
"""


def texts(path):
    return [each.text or "" for each in ElementTree.parse(path).findall(".//{*}text")]


def page_data(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(encoding="utf-8"), re.DOTALL)[1])


@pytest.mark.parametrize(
    ("options", "present", "absent"),
    [
        ({"line": 11}, ["InMemoryTableScan ≠", "Scan Snapshot ≠"], ["SortMergeJoin"]),
        ({"line": 13, "side": 0}, ["SortMergeJoin", "classic"], ["serverless"]),
        ({"line": 17, "view": "stages"}, ["Exchange"], ["orders"]),
        ({"view": "lineage"}, ["base", "orders (cache)", "orders (snapshot)"], ["Exchange"]),
    ],
)
def test_drawings(tour, tmp_path, monkeypatch, options, present, absent):
    monkeypatch.setenv("PATH", "")  # So there is no `dot`.
    export(tour, tmp_path / "a.svg", **options)
    found = set(texts(tmp_path / "a.svg"))
    assert found >= set(present)
    assert found.isdisjoint(absent)


def test_png_and_json(tour, tmp_path, capfd):
    export(tour, tmp_path / "a.PNG")
    export(tour, tmp_path / "a.json")
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    assert codec.decode((tmp_path / "a.json").read_bytes()) == tour
    assert capfd.readouterr() == ("", "")


def test_the_page_has_every_step_and_fetches_nothing(tour, tmp_path):
    export(tour, tmp_path / "a.html")
    steps = page_data(tmp_path / "a.html")["steps"]
    assert len(steps) == len(Alignment(tour).active)
    assert {len(side) for step in steps for side in step["sides"]} == {len(TABS) - 1}
    assert not re.search(r"\b(src|href)=|url\(", (tmp_path / "a.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("taken.dot", {}, "exists"),
        ("a.pdf", {}, "must end in"),
        ("nowhere/a.dot", {}, "no folder"),
        ("a.dot", {"line": 7}, "Line 7 ran no query. These lines did: 10, 11"),
        ("a.html", {"line": 11}, "holds every step"),
    ],
)
def test_refusals_write_nothing(tour, tmp_path, name, options, message):
    (tmp_path / "taken.dot").write_text("mine")
    with pytest.raises(ExportError, match=message):
        export(tour, tmp_path / name, **options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"taken.dot": "mine"}


def test_users_text_stays_text(compare, drive, tmp_path):
    trace = compare(AWKWARD, modes=["classic"])
    report = "\n".join(text.plain for text in report_lines(trace, 120))
    assert report.count(SHOWN) >= 3  # Printed, in the plan, and in the error.
    assert "\x1b" not in report

    export(trace, tmp_path / "a.svg")
    assert any(SHOWN[:20] in text for text in texts(tmp_path / "a.svg"))

    export(trace, tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text(encoding="utf-8").count("</script>") == 2
    data = json.dumps(page_data(tmp_path / "a.html"))
    assert "&lt;/script&gt;" in data
    assert "</script>" not in data

    @drive(trace)
    async def _(user):
        for tab in "137":
            await user.press(tab, "z")
            assert SHOWN[:20] in user.screen
            assert "\x1b" not in user.screen
        await user.press("z")
        assert "# [/red] </script>" in user.screen
