"""Campaign attribution from URLs and user agents."""
from pyspark.sql import functions as F

hits = spark.createDataFrame([
    ("u1", "2026-03-01 10:00:05", "https://shop.example/p/42?utm_source=mail&utm_campaign=spring%20sale", "Mozilla/5.0 (iPhone; CPU iPhone OS 17_1)", "10.0.0.7"),
    ("u1", "2026-03-01 10:03:00", "https://shop.example/cart", "Mozilla/5.0 (iPhone; CPU iPhone OS 17_1)", "10.0.0.7"),
    ("u2", "2026-03-01 11:30:00", "http://blog.example/a/b/?utm_source=ads#top", "Mozilla/5.0 (Windows NT 10.0) Chrome/120.0", "192.168.1.20"),
    ("u3", "2026-03-02 00:00:01", "https://shop.example/", "Googlebot/2.1", "66.249.66.1")], "user string, ts string, url string, ua string, ip string")
octets = F.split("ip", r"\.").cast("array<bigint>")
parsed = hits.filter(~F.col("ua").ilike("%bot%")).select(
    "user", F.col("ts").cast("timestamp"), F.parse_url("url", F.lit("HOST")).alias("host"),
    F.str_to_map(F.parse_url("url", F.lit("QUERY")), F.lit("&"), F.lit("=")).alias("params"),
    F.regexp_extract("url", r"/p/(\d+)", 1).alias("product"),
    F.when(F.col("ua").contains("iPhone"), "ios").when(F.instr("ua", "Windows") > 0, "windows").alias("os"),
    (F.shiftleft(octets[0], 24) + F.shiftleft(octets[1], 16) + octets[2] * 256 + octets[3]).alias("ip"))
parsed.show(truncate=False)
touch = parsed.withColumn("source", F.col("params.utm_source")).withColumn("campaign", F.url_decode(F.try_element_at("params", F.lit("utm_campaign"))))
touch.groupBy("user").agg(F.min_by("source", "ts").alias("first_source"), F.max("campaign").alias("campaign"),
                          (F.max("ts").cast("long") - F.min("ts").cast("long")).alias("seconds")).orderBy("user").show()
parsed.select("user", F.explode_outer("params").alias("k", "v")).groupBy("user").pivot("k", ["utm_source"]).agg(F.first("v", True)).sort("user").show()
