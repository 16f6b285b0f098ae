"""Release a cache at the right moment.

The bakery's job shares its cluster, so it must not leave a cache behind.
summarise() caches the sales and tidies up after itself. It looks careful, but
the table is still read twice.
"""

# /// cachelab
# table = { sales = "data/sales.csv" }
# ///
from pyspark.sql import functions as F


def summarise(sales):
    sales.cache()
    by_shop = sales.groupBy("shop").agg(F.sum("pence").alias("pence"))
    by_item = sales.groupBy("item").count()
    # TODO: Read the table once, and still leave nothing cached at the end.
    sales.unpersist()
    return by_shop, by_item


paid = spark.table("sales").filter("pence > 0")
by_shop, by_item = summarise(paid)
by_shop.write.saveAsTable("main.reports.by_shop")
by_item.write.saveAsTable("main.reports.by_item")
