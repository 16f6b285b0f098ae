"""Tables of expressions with Apache Spark's answers. Run this file, with Java, to record them again.

In `answers/*.txt` a line is one of these:

    from VALUES ... AS t(a, b)    the rows for the expressions below
    set KEY=VALUE                 a setting for the expressions below
    sql upper(a)                  an expression in SQL
    py F.upper("a")               an expression in PySpark
    plan upper(a)                 an expression whose text in the physical plan is the answer
      ["upper(a) string", "A"]    the recorded answer: the schema and then the values, or an error condition
"""

import contextlib
import io
import json
import re
import sys
from pathlib import Path

TABLES = sorted((Path(__file__).parent / "answers").glob("*.txt"))


def column_text(field):
    return f"{field.name} {field.dataType.simpleString()}{'' if field.nullable else ' not null'}"


def ask(spark, functions, rows, kind, source):
    if kind == "plan":
        table = spark.createDataFrame([], rows.schema)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            table.selectExpr(f"{source} AS x").explain()
        return re.sub(r"#\d+L?", "", printed.getvalue().splitlines()[1])
    result = rows.selectExpr(source) if kind == "sql" else rows.select(eval(source, {"F": functions}))
    names = [f"c{position}" for position in range(len(result.columns))]
    texts = result.toDF(*names).selectExpr(*(f"CAST({name} AS STRING)" for name in names)).collect()
    schema = ", ".join(map(column_text, result.schema.fields))
    return [schema, *(row[0] if len(row) == 1 else list(row) for row in texts)]


def answered(spark, functions, table):
    """The table's lines, with this engine's answer under each expression."""
    rows = None
    for line in table.read_text(encoding="utf-8").splitlines():
        kind, _, rest = line.partition(" ")
        if not line.startswith("  "):
            yield line
        if kind == "from":
            rows = spark.sql(f"SELECT * FROM {rest}")
        elif kind == "set":
            spark.conf.set(*rest.split("="))
        elif kind in ("sql", "py", "plan"):
            try:
                answer = ask(spark, functions, rows, kind, rest)
            except Exception as error:
                answer = {"error": getattr(error, "getCondition", lambda: None)()}
            yield "  " + json.dumps(answer, ensure_ascii=False).replace("\x85", r"\u0085")


if __name__ == "__main__":
    from pyspark.sql import SparkSession, functions

    builder = SparkSession.builder.master("local[2]").config("spark.driver.host", "127.0.0.1")
    context = builder.config("spark.ui.enabled", "false").getOrCreate()
    context.sparkContext.setLogLevel("OFF")
    for path in map(Path, sys.argv[1:] or TABLES):
        session = context.newSession()
        session.conf.set("spark.sql.session.timeZone", "UTC")
        path.write_text("\n".join(answered(session, functions, path)) + "\n", encoding="utf-8")
