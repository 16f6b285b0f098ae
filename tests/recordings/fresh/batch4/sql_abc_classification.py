"""Class customers as A, B or C by their cumulative share of revenue."""
orders = spark.read.option("header", True).option("inferSchema", True).csv("data/orders.csv")
orders.createOrReplaceTempView("orders")
spark.read.option("header", True).option("inferSchema", True).csv("data/customers.csv").createOrReplaceTempView("customers")

spark.sql("""
CREATE OR REPLACE TEMP VIEW abc AS
WITH revenue AS (
    SELECT customer_id, SUM(amount) AS total FROM orders WHERE status = 'paid' AND customer_id IS NOT NULL GROUP BY customer_id
), ranked AS (
    SELECT *, SUM(total) OVER (ORDER BY total DESC) / SUM(total) OVER () AS share FROM revenue
)
SELECT customer_id, total, ROUND(share, 3) AS share,
       CASE WHEN share <= 0.5 THEN 'A' WHEN share <= 0.85 THEN 'B' ELSE 'C' END AS class
FROM ranked""")
spark.sql("SELECT * FROM abc ORDER BY total DESC LIMIT 5").show()
spark.sql("CACHE LAZY TABLE abc")
spark.sql("SELECT class, COUNT(*) AS n, CAST(SUM(total) AS DECIMAL(12, 2)) AS total FROM abc GROUP BY class ORDER BY class").show()
spark.sql("""SELECT c.region, COALESCE(a.class, '-') AS class, COUNT(*) AS n
             FROM customers c LEFT JOIN abc a ON a.customer_id = c.customer_id
             GROUP BY 1, 2 ORDER BY 1, 2""").show()
spark.sql("UNCACHE TABLE IF EXISTS abc")
