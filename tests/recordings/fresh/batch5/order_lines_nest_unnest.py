"""Build one nested document for each customer, save it, and read it flat again."""
import tempfile

from pyspark.sql import functions as F

orders = spark.read.csv("data/orders.csv", header=True, inferSchema=True).where("order_id <= 40 and customer_id is not null")
docs = orders.groupBy("customer_id").agg(
    F.sort_array(F.collect_list(F.struct("order_id", "status", F.struct("quantity", "amount").alias("totals")))).alias("orders"))
docs = docs.withColumn("n", F.size("orders")).withColumn("open", F.expr("filter(orders, o -> o.status = 'open').order_id"))
docs.select("customer_id", "n", "open").orderBy("customer_id").show(5)

path = tempfile.mkdtemp() + "/docs"
docs.coalesce(1).write.json(path)
loaded = spark.read.schema(docs.schema).json(path)
flat = loaded.select("customer_id", F.explode("orders").alias("o")).select("customer_id", "o.order_id", "o.totals.*")
flat.printSchema()
flat.orderBy("order_id").show(3)
print(flat.agg(F.sum("quantity")).first()[0] == orders.agg(F.sum("quantity")).first()[0])
