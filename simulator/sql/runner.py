"""`spark.sql`. A query stays lazy; a command runs at once. Both are analyzed here, even on serverless."""

from typing import TYPE_CHECKING

from simulator.sql.commands.base import Statement, answer
from simulator.sql.parser import Arguments, parse_statement

if TYPE_CHECKING:
    from simulator.execution.dataset import Dataset
    from simulator.execution.session import Session


def run_sql(session: Session, text: str, args: Arguments = None) -> Dataset:
    if session.stopped:
        session.compute.require("stopped")
    plan = parse_statement(text, session, args)
    if isinstance(plan, Statement):
        plan = plan.run(session) or answer("", [])
    dataset = session.dataset(plan, "sql")
    dataset.analyzed()
    return dataset
