"""Random queries with outer joins, nulls and correlated subqueries give the rows that SQLite gives."""

import itertools
import random
import sqlite3

import pytest


class Queries:
    """Every table and query has the whole-number columns a, b and c. `depth` is how far it may still nest."""

    def __init__(self, seed):
        self.pick, self.aliases = random.Random(seed).choice, (f"x{n}" for n in itertools.count())

    def column(self, scope):
        return f"{self.pick(scope)}.{self.pick('abc')}"

    def source(self, depth):
        return f"({self.query(depth - 1)})" if depth > 0 and self.pick([True, False]) else self.pick("ttuuwz")

    def value(self, scope, depth=0):
        a, b, inner = self.column(scope), self.column(scope), next(self.aliases)
        if depth and self.pick([True, False, False]):
            aggregate = self.pick(["count(*)", f"max({inner}.b)", f"count({inner}.a) + 1"])
            where = self.pick(["", f"WHERE {inner}.a = {a}"])
            return f"(SELECT {aggregate} FROM {self.source(0)} {inner} {where})"
        return self.pick(
            [a, a, a, "1", f"{a} + {b}", f"coalesce({a}, {b})", f"CASE WHEN {a} > 1 THEN {b} END"]
        )

    def condition(self, scope, depth=0):
        a, b, inner = self.value(scope, depth), self.column(scope), next(self.aliases)
        if depth and self.pick([True, False]):
            where = self.pick(
                ["", f"WHERE {inner}.b = {b}", f"WHERE {inner}.b < {b}", f"WHERE {inner}.c > 9"]
            )
            test = self.pick(["EXISTS", "NOT EXISTS", f"{b} IN", f"{b} NOT IN", f"{b} = 1 OR {b} IN"])
            return f"({test} (SELECT {inner}.a FROM {self.source(depth - 1)} {inner} {where}))"
        tests = [f"{a} = {b}", f"{a} < {b}", f"{a} IS NOT DISTINCT FROM {b}", f"{b} NOT IN (1, NULL)"]
        return self.pick([*tests, f"{b} IS NULL", f"NOT ({self.pick(tests)} OR {b} = 2)"])

    def query(self, depth):
        scope = [next(self.aliases)]
        rest = f"FROM {self.source(depth)} {scope[0]}"
        for other in itertools.islice(self.aliases, self.pick([0, 1, 1, 2])):
            equal, any_test = (
                f"{self.column(scope)} = {self.column([other])}",
                self.condition([*scope, other]),
            )
            on = self.pick([equal, equal, f"{equal} AND {any_test}", any_test])
            rest += f" {self.pick(['INNER', 'LEFT', 'RIGHT', 'FULL'])} JOIN {self.source(0)} {other} ON {on}"
            scope.append(other)
        rest += self.pick(["", f" WHERE {self.condition(scope, depth)}"])
        a, b, c = (self.column(scope) for _ in "abc")
        plain = f"SELECT {a} a, {b} b, {c} c {rest}"
        return self.pick([
            f"SELECT DISTINCT {self.value(scope, depth)} a, {self.value(scope)} b, {c} c {rest}",
            f"SELECT {a} a, count(DISTINCT {b}) b, sum({c}) c {rest} GROUP BY {a}",
            f"SELECT {a} a, {b} b, rank() OVER (PARTITION BY {a} ORDER BY {c}) c {rest}",
            f"{plain} {self.pick(['UNION', 'UNION ALL', 'EXCEPT', 'INTERSECT'])} SELECT b, a, c FROM u",
            f"{plain} ORDER BY 1, 2, 3 LIMIT {self.pick([1, 3, 50])} OFFSET {self.pick([0, 2])}",
        ])  # fmt: skip


@pytest.mark.parametrize("seed", range(6))
def test_rows_agree_with_sqlite(spark, seed):
    queries, sqlite = Queries(seed), sqlite3.connect(":memory:")
    for table, size in {"t": 14, "u": 7, "w": 3, "z": 0}.items():
        rows = [tuple(queries.pick([None, 0, 1, 2, 5]) for _ in "abc") for _ in range(size)]
        sqlite.execute(f"CREATE TABLE {table} (a, b, c)")
        sqlite.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows)
        spark.createDataFrame(rows, "a long, b long, c long").createOrReplaceTempView(table)
    spark.catalog.cacheTable("w")
    spark.conf.set("spark.sql.shuffle.partitions", 3)
    spark.conf.set("spark.sql.adaptive.enabled", seed % 3 > 0)
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1 if seed % 2 else "10m")

    for query in (queries.query(2) for _ in range(15)):
        rows = map(tuple, spark.sql(query).collect())
        assert sorted(rows, key=str) == sorted(sqlite.execute(query), key=str), query
    sqlite.close()
