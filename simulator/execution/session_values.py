"""The functions whose value comes from the session, not from the rows."""

from typing import TYPE_CHECKING

from simulator.functions.evaluate import fold
from simulator.plan.expressions import Call, Cast, Expression, Literal
from simulator.plan.types import TimestampType

if TYPE_CHECKING:
    from simulator.execution.session import Session


def value_now(session: Session, call: Call) -> Expression | None:
    match call.name:
        case "current_catalog" | "current_database":
            return Literal(session.catalog.namespace[call.name == "current_database"], call.data_type)
        case "current_timestamp" | "localtimestamp" | "current_date":
            now = Literal(session.app.clock.wall_time().replace(tzinfo=None), TimestampType())
            return fold(Cast(now, call.data_type, call.settings))
    return None
