"""A command, and the rows with which it answers."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.functions.values import from_python
from simulator.plan.expressions import Settings
from simulator.plan.logical import Command, LogicalPlan
from simulator.plan.relations import LocalRelation, LocalRows, output_of
from simulator.plan.types import StructType
from simulator.sql.ddl import parse_schema

if TYPE_CHECKING:
    from simulator.execution.session import Session

type Work = Callable[[Session], LogicalPlan | None]


class Statement(Command, frozen=True):
    verb: str  # Its first words, such as "INSERT".
    work: Work

    def run(self, session: Session) -> LogicalPlan | None:
        with session.recorder.action(self.verb):
            return self.work(session)


def answer(schema: str, rows: Iterable[Sequence[Any]]) -> LocalRelation:
    output, rows = output_of(parse_schema(schema) if schema else StructType()), list(rows)
    columns = [
        from_python([row[i] for row in rows], column.data_type, Settings()).alias(f"_{i}")
        for i, column in enumerate(output)
    ]
    return LocalRelation(output, LocalRows(pl.DataFrame(columns)))
