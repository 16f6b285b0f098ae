"""Month over month, and who bought in every month."""
for t in ("orders", "customers"):
    spark.read.load(f"data/{t}.csv", format="csv", header=True, inferSchema=True).createOrReplaceTempView(t)

spark.sql("""
WITH m AS (SELECT date_format(order_date, 'yyyy-MM') AS ym, status, ROUND(SUM(amount), 2) AS rev FROM orders GROUP BY ym, status)
SELECT ym, status, rev, CONCAT(ROUND((rev / LAG(rev) OVER (PARTITION BY status ORDER BY ym) - 1) * 100, 1), '%') AS growth
FROM m ORDER BY status, ym""").show()

loyal = spark.sql("""
SELECT c.name, COUNT(*) AS orders
FROM orders o INNER JOIN customers c ON c.customer_id = o.customer_id
WHERE o.status <> 'refunded' AND o.quantity >= 7 AND o.amount > 300 AND c.tier IS NOT NULL
GROUP BY c.name
HAVING COUNT(DISTINCT MONTH(o.order_date)) = 2
ORDER BY orders DESC, c.name""")
loyal.show(5)
spark.sql("""SELECT name FROM customers c
             WHERE EXISTS (SELECT * FROM orders o WHERE o.customer_id = c.customer_id AND o.amount > 780) ORDER BY name""").show()
print(spark.sql("SELECT MIN(order_date), MAX(order_date), COUNT(amount) / COUNT(*) FROM orders").collect())
