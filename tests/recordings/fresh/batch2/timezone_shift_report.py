"""Events by local hour, and how long each user waits between them."""
from pyspark.sql import Window
from pyspark.sql import functions as F

ev = spark.read.schema("event_id long, user string, kind string, at timestamp").json("data/events.json")
local = ev.withColumn("tokyo", F.from_utc_timestamp("at", "Asia/Tokyo"))
local.groupBy(F.date_format("tokyo", "EEEE").alias("day"), (F.hour("tokyo") >= 12).alias("pm")).count().orderBy("day", "pm").show()

w = Window.partitionBy("user").orderBy("at")
waits = ev.select("user", "at", "kind", F.lead("kind", 1, "exit").over(w).alias("next"),
                  (F.unix_timestamp(F.lead("at").over(w)) - F.unix_timestamp("at")).alias("secs"),
                  (F.col("at") - F.first("at").over(w)).alias("since_first"))
waits.where("user = 'u3'").show(4, truncate=False)
waits.groupBy("kind").pivot("next").count().orderBy("kind").show()
ev.groupBy("user", F.session_window("at", "2 hours")).count().orderBy(F.desc("count"), "user", "session_window").show(3, False)
ev.selectExpr("timestampdiff(MINUTE, timestamp'2026-03-01', at) m", "date_part('doy', at) doy", "extract(second from at) s",
              "date_format(at, 'hh:mm a') clock", "unix_millis(at) ms", "make_date(year(at), month(at), 28) d").show(3)
spark.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
ev.select("at", F.to_date("at"), F.date_format("at", "yyyy-MM-dd'T'HH:mm:ssXXX")).show(2, False)
