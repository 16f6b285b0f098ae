"""Notes what an action returned or wrote, in enough detail to tell whether two runs agree."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import polars as pl
from msgspec import Struct

from simulator.execution.chance import COLLECTING, KEEPS_ORDER, Chances, chances_of, overall, sort_order
from simulator.functions.casts import display_text
from simulator.plan import logical as op
from simulator.plan.compound import AggregateExpression
from simulator.plan.expressions import Alias, Attribute, Call, Expression, Settings, references_of
from simulator.plan.relations import SnapshotRelation
from simulator.plan.rows import values_of
from simulator.plan.types import STRING
from simulator.trace.model import Notice, Result
from simulator.trace.recorder import Recorder
from simulator.trace.texts import INCIDENTAL, TEXT

if TYPE_CHECKING:
    from simulator.execution.session import Session

SAMPLED_ROWS = 40
NOISE = 1 << 12  # A sum of doubles depends on the order of its terms, in its last few bits.
SEARCHED_ROWS = 10_000
KEPT_BYTES = 1 << 30
CONTRASTED_ROWS = 10_000
_ROUNDED = (pl.col(pl.Float64).reinterpret(dtype=pl.UInt64) + NOISE // 2) // NOISE


class Rows(Struct):
    values: list[pl.Series]
    output: Sequence[Attribute]
    settings: Settings
    hashes: pl.Series

    def text(self, chosen: pl.Series | None = None) -> list[list[str]]:
        columns = (
            display_text(values if chosen is None else values.gather(chosen), column.data_type, self.settings)
            for values, column in zip(self.values, self.output, strict=True)
        )
        return [list(row) for row in zip(*(column.to_list() for column in columns), strict=True)]


class Evidence:
    """The rows behind each digest, for as long as a comparison lasts. A trace holds only samples."""

    current: Evidence | None = None

    def __init__(self, second_look: Container[int] = ()) -> None:
        self.rows: dict[str, Rows] = {}
        self.room = KEPT_BYTES
        self.second_look = second_look  # The lines whose show() also reads the rows that it leaves out.

    @contextmanager
    def gathering(self) -> Iterator[None]:
        Evidence.current = self
        try:
            yield
        finally:
            Evidence.current = None

    def keep(self, digest: str, rows: Rows) -> None:
        size = int(sum(column.estimated_size() for column in rows.values))
        if digest not in self.rows and size <= self.room:
            self.rows[digest], self.room = rows, self.room - size

    def contrast(self, one: Result, other: Result) -> tuple[list[list[str]], list[list[str]], bool] | None:
        """The rows that only each has, and whether those are all of them."""
        if not (one.digest in self.rows and other.digest in self.rows):
            return None
        sides = self.rows[one.digest], self.rows[other.digest]
        copy = pl.int_range(pl.len()).over("hash").alias("copy")
        left, right = (side.hashes.to_frame("hash").with_columns(copy).with_row_index() for side in sides)
        only = [
            mine.join(theirs, ["hash", "copy"], "anti")["index"].sort()
            for mine, theirs in ((left, right), (right, left))
        ]
        texts = [side.text(at.head(CONTRASTED_ROWS)) for side, at in zip(sides, only, strict=True)]
        return texts[0], texts[1], max(map(len, only)) <= CONTRASTED_ROWS


def record_result(session: Session, what: str, frame: pl.DataFrame, plan: op.LogicalPlan) -> Result:
    """The frame's columns are in the order of the analyzed plan's, under any names."""
    result = result_of(session, what, frame, plan)
    session.recorder.step.results.append(result)
    evidence = Evidence.current
    if what == "show" and evidence and result.line in evidence.second_look:
        result.whole = _digest_without_limits(session, plan)
    return result


def result_of(session: Session, what: str, frame: pl.DataFrame, plan: op.LogicalPlan) -> Result:
    settings, order = session.conf.settings, sort_order(plan)
    sources = _sources_of(plan)
    values = values_of(frame)
    values = [comparable(column, source) for column, source in zip(values, sources, strict=True)]
    result = described(what, values, plan.output, settings, frame.height)
    if what == "show":  # Its columns are text by now.
        result.columns = [_heading(column) for column in _shown_columns(plan)]
    result.line = session.recorder.step.line
    result.ordered, result.sorted_by = bool(order), ", ".join(key.sql for key in order)
    result.settings = {
        "spark.sql.ansi.enabled": str(settings.ansi).lower(),
        "spark.sql.session.timeZone": settings.time_zone.removeprefix("Etc/"),
        "spark.sql.legacy.timeParserPolicy": settings.time_parser_policy,
    }
    note_luck(result, values, plan.output, chances_of(plan, frame.height))
    if order and not result.luck and frame.height and _is_cut(plan, frame.height):
        _allow_for_ties(
            result, values, [bool(source.references & references_of(order)) for source in sources]
        )
    return result


def note_luck(result: Result, values: list[pl.Series], output: Sequence[Attribute], chances: Chances) -> None:
    if chance := overall(output, chances):
        result.luck, result.because = chance
        if not chances.rows:
            steady = [at for at, column in enumerate(output) if column.expr_id not in chances.columns]
            result.steady = f"{steady}:{_digest(_hashes([values[at] for at in steady], result.rows))}"


def described(
    what: str, values: list[pl.Series], output: Sequence[Attribute], settings: Settings, height: int
) -> Result:
    rows = Rows(values, output, settings, hashes := _hashes(values, height))
    result = Result(what, [_heading(column) for column in output], height, _digest(hashes))
    if Evidence.current:
        Evidence.current.keep(result.digest, rows)
    if values and height:
        if not what.startswith(("table ", "path ")):
            result.sequence = _digest(
                hashes.to_frame().with_row_index().hash_rows() if height > 1 else hashes
            )
        # Choosing by hash picks the same rows in both runs, so the ones that differ stand out.
        chosen = None
        if height > SAMPLED_ROWS:
            chosen = (hashes <= hashes.bottom_k(SAMPLED_ROWS).max()).arg_true().head(SAMPLED_ROWS)
        result.sample = [
            [cell if len(cell) < 80 else cell[:79] + "…" for cell in r] for r in rows.text(chosen)
        ]
    return result


def described_text(what: str, texts: pl.Series) -> Result:
    result = described(what, [comparable(texts)], [Attribute("", STRING, False, 0)], Settings(), len(texts))
    result.columns = [TEXT]
    return result


def record_value(recorder: Recorder, what: str, value: object) -> None:
    """What an RDD action returned: any Python object, so it is compared as it prints."""
    items = list(value.items() if isinstance(value, dict) else value if isinstance(value, list) else [value])
    result = described_text(what, pl.Series([ascii(item) for item in items], dtype=pl.String))
    result.line = recorder.step.line
    if what in ("take", "first"):
        result.luck, result.because = "order", "taking the first elements of an RDD"
    recorder.step.results.append(result)


def note_chance(session: Session, plan: op.LogicalPlan) -> None:
    """Where rows leave their plan behind, as in a checkpoint or an RDD, nothing later can tell."""
    chance = overall(plan.output, chances_of(plan))
    if chance and chance[0] == "run":
        session.recorder.notice(Notice("nondeterministic", f"These rows depend on {chance[1]}."))


def _heading(column: Attribute) -> str:
    return f"{column.name} {column.data_type.simpleString()}"


def _hashes(values: Sequence[pl.Series], height: int) -> pl.Series:
    if not (values and height):
        return pl.zeros(height, pl.UInt64, eager=True) + 1
    frame = pl.DataFrame({str(at): column for at, column in enumerate(values)})
    return (frame.with_columns(_ROUNDED) if pl.Float64 in frame.dtypes else frame).hash_rows()


def _digest(hashes: pl.Series) -> str:
    return f"{int(hashes.sum()):x}"


def comparable(values: pl.Series, source: object = None) -> pl.Series:
    """Without what differs between any two runs, and is no part of the answer."""
    if isinstance(source, AggregateExpression) and source.call.name in COLLECTING and values.dtype == pl.List:
        return values.list.sort()
    if values.dtype == pl.String and values.head(SEARCHED_ROWS).str.contains("|".join(INCIDENTAL)).any():
        for pattern, replacement in INCIDENTAL.items():
            values = values.str.replace_all(pattern, replacement)
    return values


def _sources_of(plan: op.LogicalPlan) -> list[Expression]:
    """For each column: the one that it merely renames or prints, or the aggregate that it is."""
    sources: list[Expression] = list(plan.output)
    following = {column.expr_id: [at] for at, column in enumerate(plan.output)}
    while following and isinstance(plan, (*KEEPS_ORDER, op.Sort, op.Aggregate, SnapshotRelation)):
        renamed: list[tuple[int, Expression]] = []
        if isinstance(plan, SnapshotRelation):
            renamed = [
                (c.expr_id, was) for c, was in zip(plan.output, plan.snapshot.analyzed.output, strict=True)
            ]
        elif isinstance(plan, op.Project | op.Aggregate):
            renamed = [(c.expr_id, c.child) for c in plan.columns if isinstance(c, Alias)]
        for expr_id, source in renamed:
            places = following.pop(expr_id, [])
            match source:
                case (Attribute() as inner) | Call("toprettystring", (Attribute() as inner,)) if places:
                    following.setdefault(inner.expr_id, []).extend(places)
                    source = inner
                case AggregateExpression(Call(name)) if name in COLLECTING:
                    pass
                case _:
                    continue
            for at in places:
                sources[at] = source
        if isinstance(plan, op.Aggregate):
            break
        plan = plan.snapshot.analyzed if isinstance(plan, SnapshotRelation) else plan.child
    return sources


def _shown_columns(plan: op.LogicalPlan) -> Sequence[Attribute]:
    return next(node for node in plan.walk() if isinstance(node, op.Project)).child.output


def _is_cut(plan: op.LogicalPlan, height: int) -> bool:
    while isinstance(plan, KEEPS_ORDER):
        if isinstance(plan, op.GlobalLimit) and plan.limit == height:
            return True
        plan = plan.child
    return False


def _allow_for_ties(result: Result, values: list[pl.Series], is_key: list[bool]) -> None:
    """Of the rows that tie with the last one, Spark may keep any."""
    keys = [column for column, key in zip(values, is_key, strict=True) if key]
    if keys and len(keys) < len(values):
        of_keys = _hashes(keys, result.rows)
        certain = _hashes(values, result.rows).zip_with(of_keys != of_keys[-1], of_keys)
        result.luck, result.because = "order", "which of the rows that tie for the last place are kept"
        result.steady = f"ties:{_digest(certain)}"


def _digest_without_limits(session: Session, plan: op.LogicalPlan) -> str:
    def unlimited(node: op.LogicalPlan) -> op.LogicalPlan:
        if isinstance(node, op.GlobalLimit | op.LocalLimit):
            return unlimited(node.child)
        return node.map_children(unlimited) if isinstance(node, op.Project | op.Wrapper) else node

    from simulator.execution.query_execution import QueryExecution  # It imports this module.

    whole = unlimited(plan)
    return result_of(session, "show", QueryExecution(session, whole).collect(record=False), whole).digest
