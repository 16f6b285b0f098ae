"""The grammar of the commands that define a table or change its rows."""

from collections.abc import Callable
from functools import partial

from simulator.errors import NotSimulated, ParseException
from simulator.plan.expressions import TRUE, Expression
from simulator.plan.logical import LogicalPlan
from simulator.plan.types import StructField
from simulator.sql.commands import alter as altering
from simulator.sql.commands import delta, tables
from simulator.sql.commands.base import Work
from simulator.sql.commands.merge import Clause, merge_into
from simulator.sql.commands.tables import TableSpec
from simulator.sql.names import Name
from simulator.sql.reader import StatementReader

type WithCtes = Callable[[LogicalPlan], LogicalPlan]

_CLAUSES = ("USING", "OPTIONS", "LOCATION", "PARTITIONED BY", "CLUSTER BY", "COMMENT", "TBLPROPERTIES")


def column_list(sql: StatementReader) -> list[StructField]:
    def column() -> StructField:
        sql.refuse("a table", "CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY")
        return sql.column()

    return sql.bracketed(column) if sql.at("(") and not sql.at_query else []


def table_clause(sql: StatementReader, spec: TableSpec) -> bool:
    """Read one clause into the spec, if one comes next."""
    sql.refuse(
        "CREATE TABLE", "CLUSTERED BY", "STORED AS", "ROW FORMAT", "SKEWED BY", "LIKE", "WITH ROW FILTER"
    )
    sql.refuse("CREATE TABLE", "CLONE", "SHALLOW CLONE", "DEEP CLONE", "DEFAULT COLLATION")

    def partition_column() -> str:
        if any(sql.at(f"{transform} (") for transform in ("YEARS", "MONTHS", "DAYS", "HOURS", "BUCKET")):
            raise NotSimulated("partitioning by a transform of a column")
        name = sql.identifier()
        if not sql.at(",", ")"):
            spec.columns.append(StructField(name, sql.data_type().args["detail"]))
        return name

    match sql.accept(*_CLAUSES):
        case "USING":
            spec.format = sql.name()[-1].lower()
        case "OPTIONS":
            spec.options |= {key.lower(): value for key, value in sql.properties().items()}
        case "LOCATION":
            spec.options["path"] = sql.text()
        case "PARTITIONED BY":
            spec.partition_by = sql.bracketed(partition_column)
        case "CLUSTER BY":
            spec.cluster_by = [] if sql.accept("AUTO", "NONE") else sql.bracketed(sql.identifier)
        case "COMMENT":
            spec.comment = sql.text()
        case "TBLPROPERTIES":
            spec.properties = sql.properties()
        case _:
            return False
    return True


def create(sql: StatementReader, *, replace: bool, temporary: bool = False, must_exist: bool = False) -> Work:
    if_not_exists = not replace and bool(sql.accept("IF NOT EXISTS"))
    name, spec = sql.name(), TableSpec(column_list(sql))
    while table_clause(sql, spec):
        continue
    query = sql.query() if sql.accept("AS") or not sql.at_end else None
    if query and spec.columns:
        message = "A table made from a query takes its columns from the query."
        raise ParseException("_LEGACY_ERROR_TEMP_0035", message, hint="Leave out the list of columns.")
    mode: tables.CreateMode = "replace" if must_exist else "overwrite" if replace else "error"
    work = tables.create_temporary if temporary else tables.create
    return partial(work, parts=name, spec=spec, query=query, mode="ignore" if if_not_exists else mode)


def insert(sql: StatementReader, with_ctes: WithCtes = lambda plan: plan) -> Work:
    def partition_value() -> tuple[str, Expression | None]:
        return sql.identifier(), sql.constant() if sql.accept("=") else None

    sql.refuse("INSERT", "WITH SCHEMA EVOLUTION", "OVERWRITE DIRECTORY", "OVERWRITE LOCAL DIRECTORY")
    overwrite = sql.expect("INTO", "OVERWRITE") == "OVERWRITE"
    sql.accept("TABLE")
    name = sql.name()
    partition = dict(sql.bracketed(partition_value)) if sql.accept("PARTITION") else {}
    by_name = bool(sql.accept("BY NAME"))
    columns = sql.bracketed(sql.identifier) if sql.at("(") and not sql.at_query else None
    sql.refuse("INSERT", "IF NOT EXISTS", "REPLACE ON", "REPLACE USING")
    if not overwrite and sql.accept("REPLACE WHERE"):
        if partition or columns:
            raise NotSimulated("REPLACE WHERE with a PARTITION or a list of columns")
        condition, query = sql.value(), with_ctes(sql.query())
        return partial(delta.replace_where, parts=name, condition=condition, query=query, by_name=by_name)
    query = with_ctes(sql.query())
    return partial(
        tables.insert,
        parts=name,
        query=query,
        overwrite=overwrite,
        partition=partition,
        columns=columns,
        by_name=by_name,
    )


def truncate(sql: StatementReader) -> Work:
    name = sql.name()
    sql.refuse("TRUNCATE TABLE", "PARTITION")
    return partial(tables.truncate, parts=name)


def analyze(sql: StatementReader) -> Work:
    name = sql.name()
    sql.refuse("ANALYZE TABLE", "PARTITION", "COMPUTE DELTA STATISTICS")
    sql.expect("COMPUTE STATISTICS")
    sql.refuse("ANALYZE TABLE", "FOR COLUMNS", "FOR ALL COLUMNS")
    return partial(tables.analyze, parts=name, scan=not sql.accept("NOSCAN"))


def repair(sql: StatementReader) -> Work:
    return partial(tables.repair, parts=sql.name())


def comment(sql: StatementReader) -> Work:
    name = sql.name()
    sql.expect("IS")
    return partial(altering.comment, parts=name, text=None if sql.accept("NULL") else sql.text())


def _partition_value(sql: StatementReader) -> tuple[str, Expression]:
    name = sql.identifier()
    sql.expect("=")
    return name.lower(), sql.constant()


def alter(sql: StatementReader) -> Work:
    name = sql.name()
    if sql.accept("ADD COLUMNS", "ADD COLUMN"):
        return partial(altering.add_columns, parts=name, columns=column_list(sql) or sql.listed(sql.column))
    if sql.accept("DROP COLUMNS", "DROP COLUMN"):
        if_exists = bool(sql.accept("IF EXISTS"))
        columns = sql.bracketed(sql.identifier) if sql.at("(") else sql.listed(sql.identifier)
        return partial(altering.drop_columns, parts=name, columns=columns, if_exists=if_exists)
    if sql.accept("RENAME COLUMN"):
        old = sql.identifier()
        sql.expect("TO")
        new = sql.identifier()
        return partial(altering.rename_column, parts=name, old=old, new=new)
    if sql.accept("ALTER COLUMN", "CHANGE COLUMN"):
        column = sql.identifier()
        if sql.accept("COMMENT"):
            return partial(altering.comment_column, parts=name, name=column, text=sql.text())
        raise NotSimulated("ALTER COLUMN, other than to set its COMMENT")
    if sql.accept("RENAME TO"):
        return partial(altering.rename, parts=name, to=sql.name())
    if sql.accept("SET TBLPROPERTIES"):
        return partial(altering.set_properties, parts=name, properties=sql.properties())
    if sql.accept("UNSET TBLPROPERTIES"):
        sql.accept("IF EXISTS")  # Spark does not mind a missing key either way.
        return partial(altering.unset_properties, parts=name, keys=sql.bracketed(sql.text))
    if dropping := sql.accept("DROP PARTITION", "DROP IF EXISTS PARTITION"):
        values = dict(sql.bracketed(partial(_partition_value, sql)))
        return partial(altering.drop_partition, parts=name, values=values, if_exists="IF" in dropping)
    if sql.accept("RECOVER PARTITIONS"):
        return partial(tables.repair, parts=name)
    raise NotSimulated(f"ALTER TABLE ... {' '.join(sql.rest.split()[:2]).upper()}")


def assignment(sql: StatementReader) -> tuple[Name, Expression]:
    name = sql.name()
    sql.expect("=")
    sql.refuse("an assignment", "DEFAULT")
    return name, sql.value()


def _condition(sql: StatementReader, word: str) -> Expression:
    return sql.value() if sql.accept(word) else TRUE


def update(sql: StatementReader) -> Work:
    name = sql.name()
    alias = sql.alias("SET")
    sql.expect("SET")
    values = sql.listed(lambda: assignment(sql))
    return partial(delta.update, parts=name, alias=alias, values=values, condition=_condition(sql, "WHERE"))


def delete(sql: StatementReader) -> Work:
    return partial(
        delta.delete, parts=sql.name(), alias=sql.alias("WHERE"), condition=_condition(sql, "WHERE")
    )


def merge(sql: StatementReader, with_ctes: WithCtes = lambda plan: plan) -> Work:
    sql.refuse("MERGE", "WITH SCHEMA EVOLUTION")
    sql.expect("INTO")
    name = sql.name()
    alias = sql.alias("USING")
    sql.expect("USING")
    source = with_ctes(sql.relation())
    sql.expect("ON")
    condition = sql.value()
    clauses = []
    while sql.accept("WHEN"):
        clauses.append(_merge_clause(sql))
    return partial(merge_into, parts=name, alias=alias, source=source, on=condition, clauses=clauses)


def _merge_clause(sql: StatementReader) -> Clause:
    when = sql.expect("MATCHED", "NOT MATCHED BY SOURCE", "NOT MATCHED BY TARGET", "NOT MATCHED")
    when = when.removesuffix(" BY TARGET")
    condition = _condition(sql, "AND")
    sql.expect("THEN")
    action = sql.expect("INSERT") if when == "NOT MATCHED" else sql.expect("UPDATE SET", "DELETE").split()[0]
    if action == "DELETE":
        return Clause(when, condition, action, [])
    if when != "NOT MATCHED BY SOURCE" and sql.accept("*"):
        return Clause(when, condition, action, None)
    if action == "UPDATE":
        return Clause(when, condition, action, sql.listed(lambda: assignment(sql)))
    columns = sql.bracketed(sql.name)
    sql.expect("VALUES")
    values = sql.bracketed(sql.value)
    if len(columns) != len(values):
        message = f"INSERT names {len(columns)} columns and gives {len(values)} values."
        raise ParseException("MERGE_INSERT_VALUE_COUNT_MISMATCH", message, sqlstate="21S01")
    return Clause(when, condition, action, list(zip(columns, values, strict=True)))


def optimize(sql: StatementReader) -> Work:
    name = sql.name()
    sql.refuse("OPTIMIZE", "WHERE", "FULL")
    keys = []
    if sql.accept("ZORDER BY"):
        keys = sql.bracketed(sql.name) if sql.at("(") else sql.listed(sql.name)
    return partial(delta.optimize, parts=name, keys=keys)


def vacuum(sql: StatementReader) -> Work:
    name, hours = sql.name(), delta.RETENTION_HOURS
    if sql.accept("RETAIN"):
        hours = sql.integer()
        sql.expect("HOURS")
    sql.refuse("VACUUM", "DRY RUN", "LITE", "FULL")
    return partial(delta.vacuum, parts=name, hours=hours)


def restore(sql: StatementReader) -> Work:
    sql.accept("TABLE")
    name = sql.name()
    sql.accept("TO")
    by_version = sql.expect("VERSION AS OF", "TIMESTAMP AS OF") == "VERSION AS OF"
    return partial(delta.restore, parts=name, by_version=by_version, point=sql.value())
