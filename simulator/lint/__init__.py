"""Finds what serverless would refuse, without running anything. Nothing here imports the engine or polars.

`files` finds and reads the files. `flow` follows their Python statement by statement, knowing just enough
about each variable (`values`), and `calls` and `columns` judge each call. `sql` reads SQL text.
What is refused, and the advice, is `simulator.compute.refusals`, which a run raises too.
"""

_SUSPECTS = (
    "rdd", "sc.", "sc)", "sc,", "context", "._j", "._sc", "_gateway", "tojson", "checkpoint", "cache",
    "persist", "refresh", "conf", "set ", "dbfs", "/mnt/", "hive_metastore", "global", "${", "stream",
    "trigger", "pipelines", "temp", "%scala", "%r",
)  # fmt: skip


def is_suspect(source: str) -> bool:
    """Without one of these words, there is nothing to find."""
    text = source.lower()
    return any(word in text for word in _SUSPECTS)
