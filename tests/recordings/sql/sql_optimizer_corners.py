"""Three queries whose plans rest on fine points of the optimizer."""
spark.conf.set("spark.sql.shuffle.partitions", "3")
spark.sql("""
    CREATE TEMP VIEW picks AS
    SELECT * FROM VALUES ('fig', 'north', 3), ('fig', 'south', 4), ('plum', 'north', 6), ('plum', 'north', 1),
                         ('pear', 'south', NULL) AS t(fruit, field, kg)
""")
spark.sql("SELECT fruit FROM picks EXCEPT SELECT 'fig' ORDER BY 1").show()
spark.sql("""
    WITH heavy(name, kg) AS (SELECT fruit, max(kg) FROM picks GROUP BY fruit),
         best AS (SELECT * FROM heavy WHERE kg = (SELECT max(kg) FROM heavy))
    SELECT name, field FROM best JOIN picks USING (kg)
""").show()
spark.sql("SELECT a.id, b.id FROM range(3) a LEFT JOIN range(2, 4) b ON a.id = b.id ORDER BY a.id").show()
