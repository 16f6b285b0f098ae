import textwrap

import pytest

PREAMBLE = "from pyspark.sql import functions as F, Window; orders = spark.table('main.sales.orders')\n"


@pytest.fixture
def judge(tmp_path, monkeypatch):
    """judge(script) compares the two modes, and judge(one, other) two scripts. The first line is taken."""
    from simulator.script.api import trace_of

    monkeypatch.chdir(tmp_path)

    def judge(*sources, mode="classic", **options):
        names = [f"{name}.py" for name in ("job", "other")[: len(sources)]]
        for name, source in zip(names, sources, strict=True):
            (tmp_path / name).write_text(PREAMBLE + textwrap.dedent(source).strip(), encoding="utf-8")
        return trace_of(names, [mode] if len(names) == 2 else ["classic", "serverless"], options).verdict

    return judge
