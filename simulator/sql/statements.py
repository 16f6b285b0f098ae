"""The grammar of commands. Each function reads what follows its first words, and returns the work to do."""

from collections.abc import Callable
from functools import partial

from simulator.errors import NotSimulated, ParseException
from simulator.plan.logical import LogicalPlan
from simulator.sql import table_statements
from simulator.sql.commands import caching, describe, schemas, show, variables, views
from simulator.sql.commands.base import Statement, Work
from simulator.sql.reader import StatementReader

SCHEMA = ("SCHEMA", "DATABASE", "NAMESPACE")
PIPELINE = ("MATERIALIZED VIEW", "STREAMING TABLE")
_NOT_SIMULATED = (
    "ADD", "BEGIN", "CALL", "CONVERT", "COPY", "DENY", "EXECUTE", "FSCK", "GRANT", "LIST", "LOAD",
    "REORG", "REVOKE", "UNDROP",
)  # fmt: skip


def statement(sql: StatementReader) -> LogicalPlan:
    if ctes := sql.ctes_before_command():
        verb = sql.expect("INSERT", "MERGE")
        read = table_statements.insert if verb == "INSERT" else table_statements.merge
        return Statement(verb, read(sql, partial(sql.translator.with_ctes, ctes)))
    if verb_not_simulated := sql.accept(*_NOT_SIMULATED):
        raise NotSimulated(f"the statement {verb_not_simulated}")
    first = sql.accept(*_GRAMMAR)
    return Statement(first, _GRAMMAR[first](sql)) if first else sql.query()


def _pipeline(sql: StatementReader, verb: str) -> Work:
    from simulator.pipelines.statements import pipeline_statement

    return pipeline_statement(sql, verb)


def _create(sql: StatementReader) -> Work:
    variant = sql.accept("OR REPLACE", "OR REFRESH")
    if sql.at(*PIPELINE):
        return _pipeline(sql, f"CREATE {variant or ''}".strip())
    sql.refuse("CREATE", "LIVE", "STREAMING LIVE", "PRIVATE", "EXTERNAL VOLUME", "INDEX", "PROCEDURE", "FLOW")
    if variant == "OR REFRESH":
        sql.fail()
    is_global, temporary = bool(sql.accept("GLOBAL")), bool(sql.accept("TEMPORARY", "TEMP"))
    sql.refuse("CREATE", "FUNCTION")
    if is_global and not (temporary and sql.at("VIEW")):
        sql.fail()
    if sql.accept("VIEW"):
        return _create_view(sql, replace=bool(variant), temporary=temporary, is_global=is_global)
    if sql.accept("TABLE", "EXTERNAL TABLE"):
        return table_statements.create(sql, replace=bool(variant), temporary=temporary)
    if variant or temporary:
        sql.fail()
    if sql.accept("VOLUME"):
        if_not_exists, name = bool(sql.accept("IF NOT EXISTS")), sql.name()
        sql.refuse("CREATE VOLUME", "COMMENT")
        return partial(schemas.create_volume, parts=name, if_not_exists=if_not_exists)
    if sql.accept("CATALOG"):
        if_not_exists = bool(sql.accept("IF NOT EXISTS"))
        return partial(schemas.create, parts=(sql.identifier(), "default"), if_not_exists=if_not_exists)
    sql.expect(*SCHEMA)
    if_not_exists, name = bool(sql.accept("IF NOT EXISTS")), sql.name()
    comment = sql.text() if sql.accept("COMMENT") else ""
    sql.refuse("CREATE SCHEMA", "LOCATION", "MANAGED LOCATION", "WITH")
    return partial(schemas.create, parts=name, if_not_exists=if_not_exists, comment=comment)


def _create_view(sql: StatementReader, *, replace: bool, temporary: bool, is_global: bool) -> Work:
    if_not_exists, name = bool(sql.accept("IF NOT EXISTS")), sql.name()
    if if_not_exists and (temporary or replace):
        condition = "_LEGACY_ERROR_TEMP_0053" if temporary else "CREATE_VIEW_WITH_IF_NOT_EXISTS_AND_REPLACE"
        raise ParseException(condition, "IF NOT EXISTS goes with neither TEMPORARY nor OR REPLACE.")
    if temporary and sql.accept("USING"):
        source, options = sql.identifier().lower(), sql.properties() if sql.accept("OPTIONS") else {}
        plan = views.files_as_query(source, options)
        return lambda session: views.create_temporary(session, name, plan(session), replace, is_global)
    columns = sql.bracketed(sql.identifier) if sql.at("(") else []
    comment = sql.text() if sql.accept("COMMENT") else None
    sql.refuse("CREATE VIEW", "TBLPROPERTIES", "WITH", "PARTITIONED ON", "USING")
    sql.expect("AS")
    text, query = sql.rest, views.named(sql.query(), columns)
    if temporary:
        return partial(views.create_temporary, parts=name, query=query, replace=replace, is_global=is_global)
    return partial(
        views.create,
        parts=name,
        query=query,
        text=text,
        comment=comment,
        replace=replace,
        if_not_exists=if_not_exists,
    )


def _drop(sql: StatementReader) -> Work:
    if sql.at("MATERIALIZED VIEW"):
        return _pipeline(sql, "DROP")
    sql.refuse("DROP", "FUNCTION", "TEMPORARY FUNCTION", "CATALOG", "VOLUME")
    kind = sql.expect(
        "TABLE", "VIEW", "TEMPORARY TABLE", "TEMP TABLE", "TEMPORARY VARIABLE", "TEMPORARY VAR", *SCHEMA
    )
    if_exists, name = bool(sql.accept("IF EXISTS")), sql.name()
    if kind in SCHEMA:
        cascade = sql.accept("CASCADE", "RESTRICT") == "CASCADE"
        return partial(schemas.drop, parts=name, if_exists=if_exists, cascade=cascade)
    if "VAR" in kind:
        return partial(variables.drop, parts=name, if_exists=if_exists)
    sql.accept("PURGE")  # There is no trash to bypass.
    return partial(views.drop, parts=name, kind=kind, if_exists=if_exists)


def _alter(sql: StatementReader) -> Work:
    if sql.at(*PIPELINE):
        return _pipeline(sql, "ALTER")
    sql.refuse("ALTER", "VIEW", "CATALOG", *SCHEMA)
    sql.expect("TABLE")
    return table_statements.alter(sql)


def _use(sql: StatementReader) -> Work:
    kind = None if sql.next_but_one in ("", ".") else sql.accept("CATALOG", *SCHEMA)
    name = (sql.text(),) if sql.at_text else sql.name()
    return (
        partial(schemas.use_catalog, name=name[0]) if kind == "CATALOG" else partial(schemas.use, parts=name)
    )


def _set(sql: StatementReader) -> Work:
    match sql.expect("VARIABLE", "VAR", "TIME ZONE", "CATALOG"):
        case "CATALOG":
            return partial(schemas.use_catalog, name=sql.text() if sql.at_text else sql.identifier())
        case "TIME ZONE":
            sql.refuse("SET TIME ZONE", "LOCAL", "INTERVAL")
            return partial(variables.set_statement, key="spark.sql.session.timeZone", value=sql.text())
    sql.refuse("SET VARIABLE", "(")
    return partial(variables.assign, values=sql.listed(lambda: table_statements.assignment(sql)))


def _declare(sql: StatementReader) -> Work:
    replace = bool(sql.accept("OR REPLACE"))
    sql.accept("VARIABLE", "VAR")
    name = sql.name()
    data_type = None if sql.at("DEFAULT", "=") else sql.data_type().args["detail"]
    default = sql.value() if sql.accept("DEFAULT", "=") else None
    return partial(variables.declare, parts=name, data_type=data_type, default=default, replace=replace)


def _cache(sql: StatementReader) -> Work:
    lazy = bool(sql.accept("LAZY"))
    sql.refuse("CACHE", "SELECT")
    sql.expect("TABLE")
    name, options = sql.name(), sql.properties() if sql.accept("OPTIONS") else {}
    query = sql.query() if sql.accept("AS") or not sql.at_end else None
    return partial(caching.cache_statement, parts=name, lazy=lazy, options=options, query=query)


def _uncache(sql: StatementReader) -> Work:
    return partial(caching.uncache_table, if_exists=bool(sql.accept("IF EXISTS")), parts=sql.name())


def _refresh(sql: StatementReader) -> Work:
    if sql.at(*PIPELINE):
        return _pipeline(sql, "REFRESH")
    sql.refuse("REFRESH", "FUNCTION", "FOREIGN")
    if sql.accept("TABLE"):
        return partial(caching.refresh_table, parts=sql.name())
    return partial(caching.refresh_path, path=sql.text())


def _explain(sql: StatementReader) -> Work:
    mode = sql.accept("EXTENDED", "FORMATTED", "COST", "CODEGEN") or "simple"
    plan = statement(sql)
    if isinstance(plan, Statement):
        raise NotSimulated(f"EXPLAIN of {plan.verb}", "Explain the query inside it.")
    return partial(describe.explain, query=plan, mode=mode.lower())


def _describe(sql: StatementReader) -> Work:
    if sql.accept("QUERY") or sql.at("SELECT", "WITH", "VALUES", "("):
        return partial(describe.query, plan=sql.query())
    kind = (
        None
        if sql.next_but_one in ("", ".")
        else sql.accept("HISTORY", "DETAIL", "FUNCTION", "TABLE", *SCHEMA)
    )
    if kind in ("DETAIL", "FUNCTION"):
        raise NotSimulated(f"DESCRIBE {kind}")
    extended, name = bool(sql.accept("EXTENDED", "FORMATTED")), sql.name()
    if kind == "HISTORY":
        return partial(describe.history, parts=name, limit=sql.integer() if sql.accept("LIMIT") else None)
    if kind in SCHEMA:
        return partial(describe.schema, parts=name, extended=extended)
    if not sql.at_end:
        raise NotSimulated(f"DESCRIBE TABLE ... {sql.rest}")
    return partial(describe.table, parts=name, extended=extended)


def _show(sql: StatementReader) -> Work:
    def pattern() -> str | None:
        return sql.text() if sql.accept("LIKE") or not sql.at_end else None

    if kind := sql.accept("TABLES", "VIEWS", "SCHEMAS", "DATABASES", "NAMESPACES"):
        listing = {"TABLES": show.tables, "VIEWS": show.views}.get(kind, show.schemas)
        return partial(listing, within=sql.name() if sql.accept("IN", "FROM") else None, pattern=pattern())
    if sql.accept("CATALOGS"):
        return partial(show.catalogs, pattern=pattern())
    if sql.accept("CURRENT"):
        sql.expect(*SCHEMA)
        return show.current_schema
    if sql.accept("COLUMNS IN", "COLUMNS FROM"):
        name = sql.name()
        return partial(show.columns, parts=(*sql.name(), *name) if sql.accept("IN", "FROM") else name)
    if sql.accept("TBLPROPERTIES"):
        return partial(
            show.properties, parts=sql.name(), key=sql.bracketed(sql.text)[0] if sql.at("(") else None
        )
    if sql.accept("PARTITIONS"):
        name = sql.name()
        sql.refuse("SHOW PARTITIONS", "PARTITION")
        return partial(show.partitions, parts=name)
    raise NotSimulated(f"SHOW {sql.rest}")


_GRAMMAR: dict[str, Callable[[StatementReader], Work]] = {
    "ALTER": _alter,
    "ANALYZE TABLE": table_statements.analyze,
    "CACHE": _cache,
    "CLEAR CACHE": lambda _: caching.clear,
    "COMMENT ON TABLE": table_statements.comment,
    "CREATE": _create,
    "DECLARE": _declare,
    "DELETE FROM": table_statements.delete,
    "DESC": _describe,
    "DESCRIBE": _describe,
    "DROP": _drop,
    "EXPLAIN": _explain,
    "INSERT": table_statements.insert,
    "MERGE": table_statements.merge,
    "MSCK REPAIR TABLE": table_statements.repair,
    "OPTIMIZE": table_statements.optimize,
    "REFRESH": _refresh,
    "REPAIR TABLE": table_statements.repair,
    "REPLACE TABLE": partial(table_statements.create, replace=True, must_exist=True),
    "RESET": lambda sql: partial(variables.reset, key=None if sql.at_end else ".".join(sql.name())),
    "RESTORE": table_statements.restore,
    "SET": _set,
    "SHOW": _show,
    "TRUNCATE TABLE": table_statements.truncate,
    "UNCACHE TABLE": _uncache,
    "UPDATE": table_statements.update,
    "USE": _use,
    "VACUUM": table_statements.vacuum,
}
