"""An analyst's notebook in SQL over the sample files."""
spark.read.csv("data/orders.csv", header=True, inferSchema=True).createTempView("orders")
spark.read.csv("data/customers.csv", header=True, inferSchema=True).createTempView("customers")
spark.sql("""
    select o.status, count(*) n, round(avg(o.amount), 2) avg_amount, count(distinct c.region) regions -- per status
    from orders as o
    inner join customers c on c.customer_id = o.customer_id
    where o.order_date between '2026-03-01' and date '2026-03-01' + interval 20 days
    group by o.status
    having count(*) > 1
    order by n desc;
""").show()
spark.sql("""
    SELECT date_format(order_date, 'yyyy-MM') AS month,
           SUM(CASE WHEN status = 'paid' THEN amount ELSE 0 END) AS paid,
           SUM(SUM(amount)) OVER (ORDER BY date_format(order_date, 'yyyy-MM')) AS to_date
    FROM orders GROUP BY date_format(order_date, 'yyyy-MM') ORDER BY month
""").show()
spark.sql("""
    SELECT c.region, count(*) FROM customers c
    WHERE EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.customer_id AND o.status = 'refunded')
    GROUP BY c.region ORDER BY count(*) DESC, 1
""").show()
spark.sql("""
    SELECT customer_id, sum(amount) AS spend FROM orders GROUP BY customer_id
    QUALIFY dense_rank() OVER (ORDER BY spend DESC) <= 2
""").show()
spark.sql("SELECT status, percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) FROM orders GROUP BY 1 ORDER BY 1").show()
spark.sql("SELECT count(*) FROM csv.`data/customers.csv`").show()
spark.sql("SELECT count(*) AS n FROM {orders} WHERE status = {status}", orders=spark.table("orders"), status="open").show()
spark.sql("SELECT max(n) FROM (SELECT order_id, count(*) OVER (ORDER BY order_date RANGE BETWEEN INTERVAL 2 DAYS PRECEDING AND CURRENT ROW) n FROM orders)").show()
spark.sql("SELECT struct(order_id, status s) AS pair FROM orders WHERE order_id < 3").show()
spark.sql("SELECT o.status, c.region, sum(amount) FROM orders o NATURAL JOIN customers c GROUP BY ALL ORDER BY 3 DESC LIMIT 3").show()
spark.sql("SELECT count(*) FROM orders o WHERE amount > (SELECT avg(amount) FROM orders WHERE status = o.status)").show()
spark.table("orders").selectExpr("order_id id", "amount * -1", "status IN ('paid', 'open') AS live").where("id < 3 and not live is null").show()
