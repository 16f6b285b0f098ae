"""A finance pack: grouping sets, PIVOT, LATERAL VIEW and formatted numbers."""
spark.read.csv("data/orders.csv", header=True, inferSchema=True).createOrReplaceTempView("o")
spark.read.csv("data/customers.csv", header=True, inferSchema=True).createOrReplaceTempView("c")
spark.read.json("data/events.json").createOrReplaceTempView("e")
spark.sql("CREATE OR REPLACE TEMP VIEW sales AS SELECT o.*, region, coalesce(tier, 'none') tier FROM o JOIN c USING (customer_id)")

spark.sql("""
select if(grouping(region) = 1, 'ALL', region) as reg, if(grouping(status) = 1, 'ALL', status) as st,
       to_char(cast(sum(amount) as decimal(12,2)), '$999,999.99') as revenue
from sales group by grouping sets ((region), (status), ())
order by reg, st""").show()
spark.sql("""
select * from (select tier, quarter(order_date) q, quantity from sales)
pivot (sum(quantity) for q in (1 as q1, 2 as q2)) order by tier""").show()
spark.sql("""
select tag, count(*) filter (where kind = 'buy') buys, count(*) total, max_by(user, event_id) last_user
from e lateral view explode(tags) t as tag group by tag order by tag""").show()
top = spark.sql("""
select region, customer_id, spend from (
  select region, customer_id, sum(amount) spend, rank() over (partition by region order by sum(amount) desc) r
  from sales group by region, customer_id) where r <= 2""")
top.explain()
top.orderBy("region", "spend").show()
