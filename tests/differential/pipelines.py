"""Random small PySpark pipelines whose results are deterministic.

As a command, it writes scripts to record on Apache Spark: python pipelines.py FOLDER FIRST_SEED SCRIPTS
"""

import random
import sys
from pathlib import Path

PER_SCRIPT = 25
PRELUDE = """\
import tempfile

from pyspark.sql import Window
from pyspark.sql import functions as F

people = [(i, i % 4 if i % 7 else None, "abc"[i % 3] * (1 + i % 2) if i % 5 else None) for i in range(30)]
folder = tempfile.mkdtemp() + "/people"
spark.createDataFrame(people, "id long, k long, s string").write.parquet(folder)
"""
SOURCES = [
    'spark.read.schema("id long, k long, s string").parquet(folder)',
    "spark.range(0, {rows}, 1, {slices})"
    '.selectExpr("id", "id % {groups} AS k", "concat(\'s\', id % 3) AS s")',
    'spark.createDataFrame(people, "id long, k long, s string")',
    "spark.sql(\"SELECT * FROM VALUES (1L, 1L, 'a'), (2L, 1L, 'bb'), (3L, NULL, 's1'), "
    '(4L, 2L, NULL) AS t(id, k, s)")',
]
JOINS = ["inner", "inner", "left", "right", "full", "left_semi", "left_anti"]


class Pipeline:
    """Each step is a method that returns the call to append, and updates `columns`: name -> is text."""

    def __init__(self, seed, fence=""):
        self.random, self.fence = random.Random(seed), fence
        self.columns = {"id": False, "k": False, "s": True}
        self.names = (f"c{n}" for n in range(1000))

    def pick(self, options):
        return self.random.choice(list(options))

    def source(self):
        sizes = {"rows": self.pick([0, 12, 12, 60, 60, 300]), "slices": self.pick([1, 2, 3, 5])}
        return self.pick(SOURCES).format(groups=self.pick([2, 5, 11]), **sizes)

    def number(self):
        return self.pick([name for name, is_text in self.columns.items() if not is_text])

    def condition(self):
        name, bound = self.pick(self.columns), self.pick(range(6))
        if self.columns[name]:
            return self.pick([f"{name} = 'a'", f"{name} LIKE 's%'", f"{name} IS NULL", f"length({name}) > 1"])
        either = f"{name} < {bound} OR {self.number()} % 2 = 0"
        return self.pick(
            [f"{name} > {bound}", f"{name} = {bound}", f"{name} IN (1, 2, 7)", f"NOT {name} % 3 = 1", either]
        )

    def value(self):
        a, b = self.number(), self.number()
        return self.pick(
            [
                f"{a} + {b}",
                f"{a} % 3",
                f"coalesce({a}, 0L)",
                f"CASE WHEN {self.condition()} THEN {a} ELSE 1L END",
                "7L",
            ]
        )

    def add(self, text):
        name = next(self.names)
        self.columns[name] = False
        return text.format(name)

    def filter(self):
        return f'.filter("{self.condition()}")'

    def with_column(self):
        return self.add(f'.withColumn("{{}}", F.expr("{self.value()}"))')

    def select(self):
        kept = list(dict.fromkeys([self.number(), self.pick(self.columns), self.pick(self.columns)]))
        self.columns = {name: self.columns[name] for name in kept}
        return f".select({kept})"

    def aggregate(self):
        keys = list(dict.fromkeys(self.pick(self.columns) for _ in range(self.pick([0, 1, 1, 1, 2]))))
        functions = ["sum", "max", "min", "count", "count_distinct"]
        calls = [f'F.{self.pick(functions)}("{self.number()}")' for _ in range(self.pick([1, 1, 2]))]
        self.columns = {key: self.columns[key] for key in keys}
        named = [self.add(call + '.alias("{}")') for call in calls]
        return f".{self.pick(['groupBy'] * 5 + ['rollup'] * bool(keys))}({keys}).agg({', '.join(named)})"

    def join(self):
        key, how, other = self.number(), self.pick(JOINS), next(self.names)
        shape = self.pick(
            [
                '.selectExpr("k AS {0}", "id AS {1}")',
                '.groupBy(F.col("k").alias("{0}")).agg(F.max("id").alias("{1}"))',
            ]
        )
        hint = self.pick(["", "", "", '.hint("broadcast")', '.hint("merge")', '.hint("shuffle_hash")'])
        if "_" not in how:
            self.columns[other] = False
        return f'.join({self.source()}{shape.format(key, other)}{hint}, "{key}", "{how}")'

    def set_operation(self):
        columns = [
            f"{'s' if is_text else self.pick(['id', 'k'])} AS {name}"
            for name, is_text in self.columns.items()
        ]
        operation = self.pick(["union", "union", "unionByName", "intersect", "subtract", "exceptAll"])
        return f".{operation}({self.source()}.selectExpr({columns}))"

    def window(self):
        over = f'Window.partitionBy("{self.pick(self.columns)}").orderBy("{self.number()}")'
        function = self.pick(["F.rank()", "F.dense_rank()", f'F.sum("{self.number()}")'])
        return self.add(f'.withColumn("{{}}", {function}.over({over}).cast("long"))')

    def explode(self):
        return self.add(f'.withColumn("{{}}", F.explode(F.array("{self.number()}", F.lit(2))))')

    def distinct(self):
        return ".distinct()"

    def top(self):
        return f".orderBy({list(self.columns)}).limit({self.pick([1, 5, 40])})"

    def move(self):
        key, n = self.pick(self.columns), self.pick([1, 2, 3, 4])
        moves = [f"repartition({n})", f'repartition("{key}")', f'repartition({n}, "{key}")', f"coalesce({n})"]
        return "." + self.pick([*moves, f'orderBy("{key}")', f'sortWithinPartitions("{key}")'])

    def keep(self):
        return self.pick([".cache()", ".cache()", ".localCheckpoint()", ".localCheckpoint(eager=False)"])

    def text(self):
        """With a `fence` after each step, no rule of the optimizer sees two steps at once."""
        steps = [
            self.filter,
            self.filter,
            self.with_column,
            self.select,
            self.aggregate,
            self.join,
            self.join,
        ]
        steps += [
            self.set_operation,
            self.window,
            self.explode,
            self.distinct,
            self.top,
            self.move,
            self.move,
            self.keep,
        ]
        return self.source() + "".join(
            self.fence + self.pick(steps)() for _ in range(self.pick([2, 3, 4, 5]))
        )


def script(seed):
    lines = [PRELUDE]
    for number in range(seed * PER_SCRIPT, (seed + 1) * PER_SCRIPT):
        pipeline = Pipeline(number)
        lines += [
            "spark.catalog.clearCache()",
            f'spark.conf.set("spark.sql.adaptive.enabled", {number % 2 == 0})',
            f'spark.conf.set("spark.sql.shuffle.partitions", {pipeline.pick([2, 4, 7])})',
            f"df = {Pipeline(number).text()}",
            "df.explain()",
            pipeline.pick(
                [
                    "print(df.count())",
                    "print(len(df.take(3)))",
                    "df.orderBy(df.columns).show(4)",
                    "print(df.limit(6).count())",
                ]
            ),
            "print(sorted(map(str, df.collect()))[:9])",
        ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    folder.mkdir(exist_ok=True)
    for seed in range(first, first + count):
        (folder / f"random_{seed}.py").write_text(script(seed), encoding="utf-8")
