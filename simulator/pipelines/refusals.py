"""What a standalone materialized view or streaming table does not allow."""

from simulator.errors import AnalysisException

_FAMILIES = {
    "materialized view": ("MATERIALIZED_VIEW_OPERATION_NOT_ALLOWED", "56038"),
    "streaming table": ("STREAMING_TABLE_OPERATION_NOT_ALLOWED", "42601"),
}
# The functions of pyspark.pipelines that relate one dataset to another.
NEED_A_PIPELINE = (
    "append_flow", "apply_changes", "apply_changes_from_snapshot", "create_auto_cdc_flow",
    "create_auto_cdc_from_snapshot_flow", "create_sink", "create_streaming_table", "expect", "expect_all",
    "expect_all_or_drop", "expect_all_or_fail", "expect_or_drop", "expect_or_fail", "foreach_batch_sink",
    "replace_flow", "temporary_view", "update_flow",
)  # fmt: skip


def not_allowed(kind: str, reason: str, message: str, hint: str | None = None) -> AnalysisException:
    family, sqlstate = _FAMILIES[kind]
    return AnalysisException(f"{family}.{reason}", message, hint=hint, sqlstate=sqlstate)


def wrong_kind(kind: str, name: str) -> AnalysisException:
    return not_allowed(kind, f"NON_{kind.upper().replace(' ', '_')}", f"{name} exists, but is not a {kind}.")


def invalid_alter(kind: str) -> AnalysisException:
    message = f"ALTER cannot change the columns or properties of a {kind}."
    return not_allowed(kind, "INVALID_ALTER", message, "Change its definition, and run that again.")


def needs_pipeline(what: str) -> AnalysisException:
    return AnalysisException(
        "CACHELAB_NEEDS_PIPELINE",
        f"{what} works only inside a pipeline: a standalone table is one dataset with one flow.",
        hint="Move the definition into a Lakeflow pipeline.",
    )


def defined_by_decorator(name: str) -> AnalysisException:
    return AnalysisException(
        "CACHELAB_DEFINED_BY_DECORATOR",
        f"{name} was defined by a decorator, so SQL can neither refresh nor schedule it.",
        hint="Run the decorated function's cell again, schedule the notebook, or define the table in SQL.",
    )


def async_refresh() -> AnalysisException:
    message = "On serverless notebooks and jobs a refresh always blocks until it is done."
    return AnalysisException("CACHELAB_ASYNC_REFRESH", message, hint="Remove ASYNC.")
