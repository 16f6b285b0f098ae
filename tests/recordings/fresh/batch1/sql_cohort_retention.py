"""Weekly cohorts in plain SQL."""
spark.sql("""CREATE OR REPLACE TEMPORARY VIEW orders USING csv
             OPTIONS (path 'data/orders.csv', header 'true', inferSchema 'true')""")
spark.sql("SET spark.sql.shuffle.partitions = 4")

cohorts = spark.sql("""
WITH firsts AS (
  SELECT customer_id, date_trunc('week', min(order_date)) AS cohort FROM orders WHERE customer_id IS NOT NULL GROUP BY 1
), activity AS (
  SELECT DISTINCT o.customer_id, f.cohort,
         CAST(datediff(date_trunc('week', o.order_date), f.cohort) / 7 AS INT) AS week_no
  FROM orders o JOIN firsts f ON o.customer_id = f.customer_id
)
SELECT to_date(cohort) AS cohort, week_no, count(*) AS active,
       round(100.0 * count(*) / first_value(count(*)) OVER (PARTITION BY cohort ORDER BY week_no), 1) AS pct
FROM activity
GROUP BY cohort, week_no
ORDER BY cohort, week_no
""")
cohorts.show(12)
cohorts.printSchema()
spark.sql("""
SELECT status, count(DISTINCT customer_id) AS buyers, count(DISTINCT order_date) AS days, sum(quantity) AS units
FROM orders GROUP BY status HAVING count(*) > 30 ORDER BY buyers DESC, status
""").show()
spark.sql("SELECT percentile_approx(amount, array(0.25, 0.5, 0.75)) q, median(quantity), mode(status) FROM orders").show(truncate=False)
