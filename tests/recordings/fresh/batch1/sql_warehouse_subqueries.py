"""Managed tables in a schema of their own, queried with subqueries."""
spark.sql("CREATE DATABASE IF NOT EXISTS shop")
spark.sql("USE shop")
for name in ("orders", "customers"):
    spark.read.csv(f"data/{name}.csv", header=True, inferSchema=True).write.mode("overwrite").saveAsTable(name)
spark.sql("SHOW TABLES").show()
spark.sql("DESCRIBE customers").show()

q = spark.sql("""
    SELECT c.name, (SELECT max(o.amount) FROM orders o WHERE o.customer_id = c.customer_id) AS biggest
    FROM customers c
    WHERE c.tier IN ('gold', 'silver')
      AND NOT EXISTS (SELECT 1 FROM orders r WHERE r.customer_id = c.customer_id AND r.status = 'refunded' AND r.quantity > 6)
    ORDER BY biggest DESC, name LIMIT 5""")
q.explain()
q.show()
spark.sql("""SELECT status, count(*) n, round(sum(amount) / (SELECT sum(amount) FROM orders) * 100, 1) AS share
             FROM orders GROUP BY ALL ORDER BY n DESC""").show()
spark.sql("""SELECT region, concat_ws(', ', sort_array(collect_set(tier))) tiers, count_if(tier IS NULL) untiered
             FROM customers GROUP BY region ORDER BY region""").show(truncate=False)
spark.sql("USE default")
spark.sql("DROP DATABASE shop CASCADE")
