"""Whatever the optimizer, AQE, a cache or the mode does to a pipeline, its rows stay the same."""

import runpy
from pathlib import Path

import pytest

pipelines = runpy.run_path(str(Path(__file__).with_name("pipelines.py")))


@pytest.mark.parametrize("seed", range(24))
def test_rows_do_not_depend_on_how_they_are_computed(seed, simulate):
    def rows(fence="", mode="classic", adaptive="true"):
        text = pipelines["Pipeline"](seed, fence).text()
        source = (
            f"{pipelines['PRELUDE']}df = {text}\nprint(df.limit(6).count(), sorted(map(str, df.collect())))"
        )
        run = simulate(
            source, mode, conf={"spark.sql.adaptive.enabled": adaptive, "spark.sql.shuffle.partitions": "3"}
        )
        assert [step.error for step in run.steps if step.error] == []
        return run.steps[-1].stdout

    unoptimized = rows(".localCheckpoint()", adaptive="false")
    assert rows() == rows(adaptive="false") == rows(".cache()") == rows(mode="serverless") == unoptimized
