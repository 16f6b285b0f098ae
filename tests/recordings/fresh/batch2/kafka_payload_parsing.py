"""Messages whose value is JSON text, some of it broken."""
from pyspark.sql.functions import col, from_csv, from_json, from_unixtime, get_json_object, json_tuple, map_keys, schema_of_json, window
from pyspark.sql.functions import sum as _sum

messages = [("k1", '{"id": 1, "ts": 1772323200, "cart": {"total": 12.5, "items": [{"sku": "a", "n": 2}]}, "meta": {"ab": "x"}}', "7,web"),
            ("k2", '{"id": 2, "ts": 1772323500, "cart": {"total": 3, "items": []}}', "8,app"),
            ("k3", '{"id": 3, "ts": 1772324100, "cart": {"total": 8.25, "items": [{"sku": "b", "n": 1}, {"sku": "a", "n": 5}]}}', "x,app"),
            ("k4", "not json", "")]
raw = spark.createDataFrame(messages, ["key", "value", "header"])
ddl = "id INT, ts LONG, cart STRUCT<total: DOUBLE, items: ARRAY<STRUCT<sku: STRING, n: INT>>>, meta MAP<STRING, STRING>"
parsed = raw.select("key", from_json(col("value"), ddl).alias("m"))
good = parsed.filter(col("m.id").isNotNull()).select("m.*")
good.printSchema()
good.select("id", from_unixtime("ts").alias("at"), col("cart.items.sku"), map_keys("meta"), col("meta")["ab"]).show()
print("bad:", [r.key for r in parsed.filter("m.id is null").collect()])
good.selectExpr("id", "inline(cart.items)").groupBy("sku").agg(_sum("n")).orderBy("sku").show()
(good.groupBy(window(col("ts").cast("timestamp"), "10 minutes")).agg(_sum("cart.total").alias("total"))
     .select("window.start", "window.end", "total").orderBy("start").show())
raw.select(get_json_object("value", "$.cart.items[0].sku").alias("first_sku"), json_tuple("value", "id", "ts")).show()
print(spark.range(1).select(schema_of_json(messages[0][1])).first()[0])
raw.select(from_csv("header", "tenant INT, channel STRING").alias("h")).select("h.*").show()
