"""What a standalone materialized view or streaming table does not allow."""

from simulator.errors import AnalysisException

_FAMILIES = {
    "materialized view": ("MATERIALIZED_VIEW_OPERATION_NOT_ALLOWED", "56038"),
    "streaming table": ("STREAMING_TABLE_OPERATION_NOT_ALLOWED", "42601"),
}


def not_allowed(kind: str, reason: str, message: str, hint: str | None = None) -> AnalysisException:
    family, sqlstate = _FAMILIES[kind]
    return AnalysisException(f"{family}.{reason}", message, hint=hint, sqlstate=sqlstate)


def wrong_kind(kind: str, name: str) -> AnalysisException:
    return not_allowed(kind, f"NON_{kind.upper().replace(' ', '_')}", f"{name} exists, but is not a {kind}.")


def invalid_alter(kind: str) -> AnalysisException:
    message = f"ALTER cannot change the columns or properties of a {kind}."
    return not_allowed(kind, "INVALID_ALTER", message, "Change its definition, and run that again.")
