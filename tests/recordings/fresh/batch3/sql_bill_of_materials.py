"""Explode a bill of materials with a recursive CTE."""
spark.sql("""CREATE OR REPLACE TEMP VIEW parts AS SELECT * FROM VALUES
  ('bike', 'wheel', 2), ('bike', 'frame', 1), ('wheel', 'spoke', 32), ('wheel', 'hub', 1), ('hub', 'bearing', 2)
  AS t(parent, child, qty)""")

bom = spark.sql("""
WITH RECURSIVE tree (part, qty, lvl) AS (
    SELECT child, qty, 1 FROM parts WHERE parent = 'bike'
    UNION ALL
    SELECT p.child, t.qty * p.qty, t.lvl + 1 FROM tree t JOIN parts p ON p.parent = t.part
)
SELECT * FROM tree ORDER BY lvl, part""")
bom.show()

spark.sql("""
SELECT parent, count(*) AS kinds, sum(qty) AS pieces,
       CASE WHEN sum(qty) > 10 THEN 'many' ELSE 'few' END AS size,
       pieces / kinds AS per_kind
FROM parts GROUP BY parent ORDER BY parent""").show()
spark.sql("SELECT child FROM parts p WHERE qty = (SELECT max(qty) FROM parts WHERE parent = p.parent) ORDER BY child").show()
spark.sql("SELECT child AS leaf FROM parts MINUS SELECT parent FROM parts").orderBy("leaf").show()
