"""Tables of SQL expressions, and what Spark answers for each. Run this file, with Java, to record them again.

In `cases/*.txt` a block is an optional `ZONE name`, the rest of a query from `FROM` on, then one
expression a line.
"""

import json
import re
import sys
from pathlib import Path

CASES = Path(__file__).with_name("cases")


def blocks(path):
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        lines = block.splitlines()
        zone = lines.pop(0).removeprefix("ZONE ") if lines[0].startswith("ZONE ") else "UTC"
        yield zone, lines[0], lines[1:]


def columns(spark, expressions, source):
    """For each expression: its column's name and type, then its values as text."""
    schema = spark.sql(f"SELECT {', '.join(expressions)} {source}").schema
    as_text = ", ".join(f"cast(({expression}) AS string)" for expression in expressions)
    rows = spark.sql(f"SELECT {as_text} {source}").collect()
    return [
        [
            field.name,
            field.dataType.simpleString() + " not null" * (not field.nullable),
            *[row[i] for row in rows],
        ]
        for i, field in enumerate(schema)
    ]


def answer(spark, expression, source):
    """The expression's column, or the condition of its error."""
    try:
        return columns(spark, [expression], source)[0]
    except Exception as error:
        return re.search(r"\[([A-Z_.0-9]+)\]|$", str(getattr(error, "java_exception", error)))[1] or "error"


def answers(spark, zone, source, expression):
    """With ANSI on, then with it off if that differs."""
    spark.conf.set("spark.sql.session.timeZone", zone)
    found = []
    for ansi in ("true", "false"):
        spark.conf.set("spark.sql.ansi.enabled", ansi)
        found.append(answer(spark, expression, source))
    return found[:1] if found[0] == found[1] else found


def record(paths):
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    for path in paths:
        lines = [
            json.dumps([expression, *answers(spark, zone, source, expression)], ensure_ascii=False) + "\n"
            for zone, source, expressions in blocks(path)
            for expression in expressions
        ]
        path.with_suffix(".jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    record([Path(name) for name in sys.argv[1:]] or sorted(CASES.glob("*.txt")))
