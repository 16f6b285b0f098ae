"""Each clause of a query, on a small table of harvests."""
spark.conf.set("spark.sql.shuffle.partitions", "3")
spark.sql("""
    CREATE TEMP VIEW picks AS
    SELECT * FROM VALUES ('fig', 'north', 3), ('fig', 'south', 4), ('plum', 'north', 6), ('plum', 'north', 1),
                         ('pear', 'south', NULL) AS t(fruit, field, kg)
""")
spark.sql("SELECT fruit, sum(kg) AS total FROM picks GROUP BY 1 HAVING total > 5 ORDER BY 2 DESC, fruit").show()
spark.sql("SELECT field, count(*), count(kg) FILTER (WHERE kg > 2) FROM picks GROUP BY ALL ORDER BY ALL").show()
spark.sql("SELECT fruit, field, sum(kg), grouping_id() FROM picks GROUP BY ROLLUP (fruit, field) ORDER BY 1, 2, 4").show()
spark.sql("SELECT fruit, field, max(kg) FROM picks GROUP BY GROUPING SETS ((fruit), field, ()) ORDER BY 1, 2").show()
spark.sql("SELECT field, count(DISTINCT fruit) FROM picks GROUP BY field WITH CUBE ORDER BY field NULLS LAST").show()
spark.sql("SELECT fruit, kg FROM picks QUALIFY row_number() OVER (PARTITION BY field ORDER BY kg DESC) = 1").show()
spark.sql("SELECT fruit, rank() OVER (ORDER BY kg) AS place FROM picks QUALIFY place <= 2").show()
spark.sql("""
    SELECT fruit, kg, sum(kg) OVER w AS running, lag(kg) OVER (PARTITION BY fruit ORDER BY kg) AS before
    FROM picks WINDOW w AS (PARTITION BY fruit ORDER BY kg ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)
    ORDER BY fruit, kg
""").show()
spark.sql("SELECT * FROM picks PIVOT (sum(kg) FOR field IN ('north' AS n, 'south')) ORDER BY fruit").show()
spark.sql("SELECT * FROM VALUES (1, 2, NULL) t(id, a, b) UNPIVOT (v FOR k IN (a AS first, b))").show()
spark.sql("SELECT fruit, n, letter FROM picks LATERAL VIEW posexplode(split('a,b', ',')) s AS n, letter WHERE kg = 3").show()
spark.sql("SELECT * FROM explode(array(1, 2))").show()
spark.sql("SELECT * EXCEPT (field), kg * 2 AS twice, twice + 1 AS more FROM picks WHERE kg > 3").show()
spark.sql("(SELECT 1 AS n) UNION ALL SELECT 2 UNION SELECT 2 INTERSECT SELECT 2 ORDER BY n DESC LIMIT 5").show()
spark.sql("SELECT fruit FROM picks EXCEPT SELECT fruit FROM picks WHERE kg = 3 ORDER BY 1").show()
spark.sql("SELECT DISTINCT field FROM picks ORDER BY field LIMIT 1 + 1 OFFSET 1").show()
spark.sql("""
    WITH heavy(name, kg) AS (SELECT fruit, max(kg) FROM picks GROUP BY fruit),
         best AS (SELECT * FROM heavy WHERE kg > 4)
    SELECT name, field FROM best JOIN picks USING (kg)
""").show()
spark.sql("SELECT a.id, b.id FROM range(3) a LEFT JOIN range(2, 4) b ON a.id = b.id ORDER BY a.id DESC").show()
spark.sql("SELECT * FROM range(3) a LEFT ANTI JOIN range(1) b ON a.id = b.id").show()
spark.sql("SELECT /*+ MERGE(b) */ count(*) FROM range(0, 50, 1, 2) a, range(0, 20, 2, 2) b WHERE a.id = b.id").show()
spark.sql("SELECT /*+ REPARTITION(2) */ id FROM range(4)").explain()
spark.sql("SELECT fruit, kg FROM picks DISTRIBUTE BY fruit SORT BY kg").explain()
spark.sql("SELECT fruit FROM picks CLUSTER BY fruit").explain()
spark.sql("SELECT fruit FROM picks TABLESAMPLE (50 PERCENT) REPEATABLE (7)").show()
spark.sql("FROM picks SELECT fruit WHERE kg IS NULL").show()
print(spark.sql("EXPLAIN SELECT id + 1 AS n FROM range(3) WHERE id > 0").first()[0])
