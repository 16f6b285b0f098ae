"""What only SQL can ask of the analyzer."""

spark.conf.set("spark.sql.shuffle.partitions", 4)
rows = [(1, "Ana", "ops", 120.0, None), (2, "Bo", "ops", 80.5, 1), (3, "Cy", "dev", None, 1)]
rows += [(4, "Di", "dev", 95.0, 3), (5, None, None, 95.0, 3), (6, "Fen", "art", float("nan"), 9)]
staff = spark.createDataFrame(rows, "id int, name string, team string, pay double, boss int")
teams = spark.createDataFrame([("ops", 1), ("dev", 2), ("law", 2)], "team string, floor int")

staff.createOrReplaceTempView("staff")
teams.createOrReplaceTempView("teams")
spark.conf.set("spark.sql.adaptive.enabled", False)
spark.sql("SELECT team AS t, sum(id) FROM staff GROUP BY t HAVING count(*) > 1 ORDER BY 2 DESC").show()
spark.sql("SELECT upper(team), boss, count(*) n FROM staff GROUP BY ALL ORDER BY ALL").show()
spark.sql(
    "SELECT team, sum(id) AS id FROM staff GROUP BY 1 HAVING id > 4 AND sum(id) < 7 ORDER BY team"
).show()
spark.sql("SELECT count(*) AS team FROM staff GROUP BY team HAVING team = 'ops'").show()
spark.sql("SELECT sum(id) AS total, total * 2 AS twice FROM staff GROUP BY team ORDER BY team").show()
spark.sql(
    "SELECT team, sum(id) s, sum(sum(id)) OVER () whole FROM staff GROUP BY team HAVING min(id) > 1 ORDER BY s, team"
).show()
spark.sql("SELECT id % 2 + 1 FROM staff GROUP BY id % 2 ORDER BY id % 2").show()
spark.sql(
    "SELECT team, boss, count(*) FROM staff GROUP BY team, ROLLUP(boss) HAVING grouping(boss) = 1 ORDER BY team"
).show()
spark.sql(
    "SELECT team, count(*), rank() OVER (PARTITION BY grouping(team) ORDER BY count(*)) r FROM staff GROUP BY team WITH ROLLUP ORDER BY 1, 2"
).show()
spark.sql("SELECT max(id) FROM staff HAVING min(id) = 1").show()
spark.sql("SELECT DISTINCT s.boss FROM staff s ORDER BY s.boss").show()
spark.sql("SELECT t.*, s.team FROM staff s NATURAL FULL JOIN teams t ORDER BY id").show()
spark.sql(
    "SELECT a.id, c.id FROM staff a JOIN teams b USING (team) JOIN staff c ON b.team = c.team AND a.id < c.id ORDER BY 1"
).show()
spark.sql(
    "WITH a AS (SELECT id, boss FROM staff), b AS (SELECT boss, count(*) n FROM a GROUP BY boss) SELECT x.id, n FROM a x JOIN b ON x.id = b.boss ORDER BY 1"
).show()
spark.sql(
    "SELECT id, (SELECT count(*) FROM staff i WHERE i.boss = o.id) AS reports FROM staff o ORDER BY id"
).show()
spark.sql(
    "SELECT id FROM staff o WHERE EXISTS (SELECT 1 FROM staff WHERE boss = o.id) AND id IN (SELECT CAST(floor AS BIGINT) FROM teams)"
).show()
spark.sql(
    "SELECT team FROM staff GROUP BY team HAVING sum(id) > (SELECT max(floor) * 2 FROM teams) ORDER BY 1"
).show()
spark.sql("SELECT team, l.n FROM teams LATERAL VIEW OUTER explode(sequence(1, floor)) l AS n").show()
spark.sql("SELECT explode(array(1, 2)) AS n, n + 1 AS m").show()
spark.sql("SELECT id, row_number() OVER (ORDER BY id DESC) AS r, r * 2 AS twice FROM staff").show(2)
spark.sql("SELECT transform(array(1, 2), (x, i) -> x + i + floor) AS a FROM teams").show()
spark.sql(
    "SELECT * FROM (SELECT team, boss, id FROM staff) PIVOT (sum(id) FOR team IN ('ops' AS o, 'dev')) ORDER BY boss"
).show()
spark.sql("SELECT * FROM VALUES (1, NULL, array(1)), (2.5, 'a', array()) AS t(n, s, a)").show()
spark.sql("SELECT /*+ BROADCAST(t), REPARTITION(2) */ id FROM staff JOIN teams t USING (team)").explain()
spark.sql("SELECT team FROM staff GROUP BY 2")
spark.sql("SELECT team FROM staff ORDER BY 2")
spark.sql("SELECT team FROM staff GROUP BY team HAVING id > 1")
spark.sql("SELECT team FROM staff GROUP BY team ORDER BY id")
spark.sql("SELECT DISTINCT team FROM staff ORDER BY id")
spark.sql("SELECT id AS n FROM staff WHERE n > 1")
spark.sql("SELECT staff.id FROM staff s")
spark.sql("SELECT team FROM staff, teams")
spark.sql("SELECT (SELECT id, boss FROM staff)")
spark.sql("SELECT grouping(team) FROM staff GROUP BY team")
spark.sql("SELECT * FROM VALUES (1), ('a')")
spark.sql("SELECT nope")
