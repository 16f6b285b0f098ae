"""A session's configuration, and the typed settings that the engine reads from it. Spark: SQLConf."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simulator.plan.expressions import Settings

DEFAULTS = {
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "67108864b",
    "spark.sql.adaptive.coalescePartitions.enabled": "true",
    "spark.sql.adaptive.coalescePartitions.minPartitionSize": "1048576b",
    "spark.sql.adaptive.coalescePartitions.parallelismFirst": "true",
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.localShuffleReader.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "5.0",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "268435456b",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.autoBroadcastJoinThreshold": "10485760b",
    "spark.sql.caseSensitive": "false",
    "spark.sql.codegen.wholeStage": "true",
    "spark.sql.exchange.reuse": "true",
    "spark.sql.files.maxPartitionBytes": "134217728b",
    "spark.sql.files.openCostInBytes": "4194304b",
    "spark.sql.join.preferSortMergeJoin": "true",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "200",
}


def parse_bytes(text: str) -> int:
    """`64k`, `10MB` or `-1`, in Spark's binary units."""
    match = re.fullmatch(r"(-?[0-9]+)\s*(?:([kmgtp])i?)?b?", text.strip().lower())
    if not match:
        raise ValueError(f"{text!r} is not a size such as 64k, 10m or 2g")
    return int(match[1]) << 10 * " kmgtp".index(match[2] or " ")


class SQLConf:
    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = dict(values)  # Only what was set.

    def get(self, key: str) -> str | None:
        return self.values.get(key, DEFAULTS.get(key))

    def text(self, key: str) -> str:
        return self.values[key] if key in self.values else DEFAULTS[key]

    def flag(self, key: str) -> bool:
        return self.text(key).strip().lower() == "true"

    def size(self, key: str) -> int:
        return parse_bytes(self.text(key))

    def overlaid(self, values: Mapping[str, str]) -> SQLConf:
        return SQLConf({**self.values, **values})

    @property
    def shuffle_partitions(self) -> int:
        """Serverless says `auto`, which is modelled as Spark's 200 for AQE to coalesce."""
        value = self.text("spark.sql.shuffle.partitions")
        return int(DEFAULTS["spark.sql.shuffle.partitions"] if value == "auto" else value)

    @property
    def settings(self) -> Settings:
        from simulator.plan.expressions import Settings  # The command line reads sizes without the engine.

        return Settings(
            self.flag("spark.sql.ansi.enabled"),
            self.text("spark.sql.session.timeZone"),
            self.text("spark.sql.legacy.timeParserPolicy").upper(),
        )
