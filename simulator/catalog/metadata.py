"""The hidden `_metadata` column of a file scan, which says what file each row came from."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from simulator.catalog.packing import Piece
from simulator.catalog.store import qualified
from simulator.errors import NotSimulated
from simulator.functions.literals import literal
from simulator.functions.resolve import extract_value
from simulator.plan.expressions import Alias, Attribute, Call, Expression
from simulator.plan.logical import Aggregate, Filter, LogicalPlan, Project, Relation, SubqueryAlias, View
from simulator.plan.relations import LogicalRelation, UnboundedRelation
from simulator.plan.types import LongType, StringType, StructField, StructType, TimestampType
from simulator.plan.unresolved import UnresolvedAttribute, UnresolvedFunction, UnresolvedStar

if TYPE_CHECKING:
    from simulator.execution.session import Session

_SCANS = (LogicalRelation, UnboundedRelation)
METADATA = StructField(
    "_metadata",
    StructType(
        [
            *(StructField(name, StringType(), False) for name in ("file_path", "file_name")),
            *(
                StructField(name, LongType(), False)
                for name in ("file_size", "file_block_start", "file_block_length")
            ),
            StructField("file_modification_time", TimestampType(), False),
        ]
    ),
    False,
)


def metadata_of(piece: Piece) -> tuple[object, ...]:
    status = piece.file.status
    modified = datetime.fromtimestamp(status.modified_ns // 10**6 / 1000, UTC)
    return qualified(status.path), status.name, status.size, piece.start, piece.length, modified


def with_metadata(scan: Relation) -> Relation:
    return scan.copy(output=(*scan.output, Attribute.new(METADATA.name, METADATA.dataType, False)))


def file_path_of(session: Session, metadata: Expression) -> Expression:
    return extract_value(metadata, literal("file_path"), session.conf.settings)


def wants_file(node: LogicalPlan) -> bool:
    """Whether an unresolved operator asks which file its rows came from."""

    def asks(part: Expression) -> bool:
        if isinstance(part, UnresolvedAttribute) and part.parts[0].lower() == METADATA.name:
            return all(column.name.lower() != METADATA.name for column in node.children[0].output)
        return _is_input_file_name(part)

    if not isinstance(node, Project | Filter | Aggregate) or not node.child.contains(*_SCANS):
        return False
    return any(asks(part) for e in node.expressions for part in e.walk())


def _is_input_file_name(part: Expression) -> bool:
    return isinstance(part, UnresolvedFunction) and part.name.lower() == "input_file_name"


def resolve_with_file(
    node: LogicalPlan, session: Session, resolve: Callable[[LogicalPlan], LogicalPlan]
) -> LogicalPlan:
    """The scan hands the column up to this operator, and no further. Spark: AddMetadataColumns."""
    from simulator.plan.analyzer.names import DeferredExpression

    if session.compute.use_cached_data(session, node.children[0]) is not node.children[0]:
        raise NotSimulated(
            "input_file_name() or _metadata over a cached DataFrame", "Add the column before cache()."
        )
    child = _exposing(node.children[0])
    file_path = UnresolvedAttribute((METADATA.name, "file_path"))
    url = UnresolvedFunction("replace", (file_path, literal("file:/"), literal("file:///")))
    path = DeferredExpression("input_file_name", _as_input_file_name, (url,))

    def rewrite(part: Expression) -> Expression:
        if isinstance(part, UnresolvedStar) and not part.target and isinstance(node, Project):
            return part.copy(excluded=(*part.excluded, (METADATA.name,)))
        return path if _is_input_file_name(part) else part

    if isinstance(node, Project | Aggregate):
        named = [Alias.new(c, "input_file_name()") if _is_input_file_name(c) else c for c in node.columns]
        node = node.copy(columns=tuple(named))
    resolved = resolve(node.transform_expressions(rewrite).with_children([child]))
    return Project(child.output[:-1], resolved) if isinstance(node, Filter) else resolved


def _as_input_file_name(url: Call) -> Call:
    """Spark takes it for nondeterministic, so the optimizer leaves it where it is."""
    return url.copy(function=replace(url.function, deterministic=False, shown="input_file_name()"))


def _exposing(plan: LogicalPlan) -> LogicalPlan:
    """The same plan with `_metadata` as its last column."""
    from simulator.plan.analyzer.notes import notes

    if isinstance(plan, _SCANS):
        exposed: LogicalPlan = (
            plan if plan.output and plan.output[-1].name == METADATA.name else with_metadata(plan)
        )
    elif isinstance(plan, Project | Filter | SubqueryAlias | View):
        exposed = plan.copy(child=(child := _exposing(plan.child)))
        if isinstance(plan, Project):
            exposed = Project((*plan.columns, child.output[-1]), child)
    else:
        raise NotSimulated(
            f"input_file_name() or _metadata above a {plan.name}",
            "Add the column right after reading the files.",
        )
    notes(exposed).datasets.update(notes(plan).datasets)
    return exposed
