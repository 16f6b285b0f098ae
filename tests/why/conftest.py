import textwrap

import pytest

from simulator.trace.explain import annotate

# Line 1 of every script.
PRELUDE = (
    "from pyspark import StorageLevel; from pyspark.sql import functions as F; import shutil, tempfile; "
    "rows = spark.range(0, 1000, 1, 4).withColumn('key', F.col('id') % 10)\n"
)


@pytest.fixture(scope="session")
def explained(simulate):
    """explained(source, mode, **options) -> Run with reasons and findings. The source starts on line 2."""

    def explained(source, mode="classic", **options):
        run = annotate(simulate(PRELUDE + textwrap.dedent(source).removeprefix("\n"), mode, **options))
        assert [step.error for step in run.steps if step.error and not step.error.expected] == []
        return run

    return explained
