"""A bucketed table keeps the result of a shuffle: each file holds the rows of one hash of its keys."""

import re
from collections.abc import Sequence

from msgspec import Struct

from simulator.errors import AnalysisException
from simulator.functions.evaluate import fold
from simulator.functions.literals import literal
from simulator.functions.resolve import resolve_call
from simulator.plan.expressions import Attribute, Call, Expression, Literal, Settings

MAX_BUCKETS = 100_000  # spark.sql.sources.bucketing.maxBuckets


class BucketSpec(Struct, frozen=True):
    count: int
    keys: tuple[str, ...]
    sorted_by: tuple[str, ...] = ()

    def checked(self, columns: Sequence[str], partition_by: Sequence[str]) -> BucketSpec:
        """With the names as the table spells them."""
        if not 0 < self.count <= MAX_BUCKETS:
            message = f"A table has from 1 to {MAX_BUCKETS:,} buckets, not {self.count}."
            raise AnalysisException("INVALID_BUCKET_COUNT", message, sqlstate="22003")
        known = {name.lower(): name for name in columns}

        def spelled(name: str) -> str:
            if name.lower() not in known:
                message = f"`{name}` is not one of {', '.join(columns)}."
                raise AnalysisException("COLUMN_NOT_DEFINED_IN_TABLE", message, sqlstate="42703")
            if known[name.lower()] in partition_by:
                message = f"`{name}` is a partition column, so it has one value in each file already."
                raise AnalysisException("BUCKET_COLUMN_IN_PARTITION_COLUMNS", message, sqlstate="42601")
            return known[name.lower()]

        return BucketSpec(self.count, tuple(map(spelled, self.keys)), tuple(map(spelled, self.sorted_by)))

    def key_columns(self, output: Sequence[Attribute]) -> tuple[Attribute, ...]:
        return tuple(column for name in self.keys for column in output if column.name == name)

    def bucket_of(self, keys: Sequence[Expression]) -> Expression:
        """The same as the partition in a shuffle by these keys."""
        return resolve_call("pmod", [resolve_call("hash", keys, Settings()), literal(self.count)], Settings())

    def matching(self, condition: Expression) -> set[int]:
        """The buckets that can hold rows for which the condition is true."""
        match condition:
            case Call("and", (left, right)):
                return self.matching(left) & self.matching(right)
            case Call("or", (left, right)):
                return self.matching(left) | self.matching(right)
            case Call("=" | "<=>" | "in" | "isnull", (Attribute() as key, *values)):
                if (key.name,) == self.keys and all(isinstance(value, Literal) for value in values):
                    values = values or [Literal(None, key.data_type)]
                    return {fold(self.bucket_of([value])).value for value in values}
        return set(range(self.count))


def bucket_in_name(path: str) -> int:
    found = re.search(r"_(\d+)(?:\.[^/]*)?$", path)
    if not found:
        message = f"{path} is in a bucketed table, and its name has no bucket number."
        raise AnalysisException("INVALID_BUCKET_FILE", message, sqlstate="58030")
    return int(found[1])
