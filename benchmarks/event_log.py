"""Writes a long event log, by repeating the queries of a small real one: event_log.py FILE MEGABYTES"""

import re
import sys
from compression import zstd
from itertools import count
from pathlib import Path

REAL = Path(__file__).parents[1] / "tests/real/logs/eventlog_v2_spark43_local/events_1_spark43_local.zstd"
IDS = re.compile(
    r'"(?:(?:Job|Stage|Task|RDD) ID|(?:Stage|Parent) IDs|(?:rootE|e)xecutionId|spark\.sql\.execution\.id)":'
    r'(?:\[[^]]*|"?\d+)|"rdd_\d+'
)

text = zstd.decompress(REAL.read_bytes()).decode()
start = text.rindex("\n", 0, text.index("SparkListenerSQLExecutionStart")) + 1
end = text.rindex("\n", 0, text.index("SparkListenerApplicationEnd")) + 1


def queries(offset: int) -> str:
    """With ids that no other round has."""
    return IDS.sub(lambda ids: re.sub(r"\d+", lambda n: str(int(n[0]) + offset), ids[0]), text[start:end])


with open(sys.argv[1], "w", encoding="utf-8") as log:
    log.write(text[:start])
    for offset in count(0, 100):
        log.write(queries(offset))
        if log.tell() >= int(sys.argv[2]) * 1e6:
            break
    log.write(text[end:])
