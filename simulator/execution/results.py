"""Notes what an action returned or wrote, in enough detail to tell whether two runs agree."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from simulator.functions.casts import display_text
from simulator.plan import logical as op
from simulator.plan.expressions import Attribute
from simulator.plan.rows import PARTITION
from simulator.trace.model import Result

if TYPE_CHECKING:
    from simulator.execution.session import Session

SAMPLED_ROWS = 40
SIGNIFICANT_DIGITS = 10  # A sum of doubles depends on the order of its terms, in its last digits.


def is_ordered(plan: op.LogicalPlan) -> bool:
    """Whether Spark promises the order of its rows."""
    while isinstance(
        plan, op.Project | op.Filter | op.GlobalLimit | op.LocalLimit | op.Offset | op.Tail | op.Wrapper
    ):
        plan = plan.child
    return isinstance(plan, op.Sort) and plan.is_global


def record_result(
    session: Session, what: str, frame: pl.DataFrame, output: Sequence[Attribute], ordered: bool = False
) -> None:
    """The frame's columns are in the order of `output`, under any names."""
    values = [column for column in frame.get_columns() if column.name != PARTITION]
    result = Result(
        what, [f"{c.name} {c.data_type.simpleString()}" for c in output], frame.height, "", ordered
    )
    session.recorder.step.results.append(result)
    if not (values and frame.height):
        return
    rounded = [
        column.round_sig_figs(SIGNIFICANT_DIGITS) if column.dtype.is_float() else column for column in values
    ]
    rows = pl.DataFrame(rounded)
    hashes = (rows.with_row_index("position") if ordered else rows).hash_rows()
    result.digest = f"{int(hashes.sum()):x}"
    if frame.height > SAMPLED_ROWS:
        # Choosing by hash picks the same rows in both runs, so the ones that differ stand out.
        chosen = (
            pl.int_range(SAMPLED_ROWS, eager=True)
            if ordered
            else (hashes <= hashes.bottom_k(SAMPLED_ROWS).max()).arg_true()
        )
        rounded = [column.gather(chosen.head(SAMPLED_ROWS)) for column in rounded]
    texts = (
        display_text(v, c.data_type, session.conf.settings).to_list()
        for v, c in zip(rounded, output, strict=True)
    )
    result.sample = [[cell[:80] for cell in row] for row in zip(*texts, strict=True)]
