"""A dashboard that caches its base table in SQL."""
spark.conf.set("spark.sql.adaptive.enabled", False)
spark.conf.set("spark.sql.shuffle.partitions", 5)
spark.read.json("data/events.json").createOrReplaceTempView("events")
spark.sql("CACHE TABLE mobile AS SELECT user, kind, device.os AS os, to_timestamp(at) AS ts FROM events WHERE device.os <> 'linux'")

TILES = {
    "by_os": "SELECT os, count(*) c, count(DISTINCT user) u FROM mobile GROUP BY os ORDER BY os",
    "buyers_not_clickers": "SELECT user FROM mobile WHERE kind = 'buy' EXCEPT SELECT user FROM mobile WHERE kind = 'click' ORDER BY user",
    "busy": """WITH per_user AS (SELECT user, count(*) n FROM mobile GROUP BY user)
               SELECT * FROM per_user WHERE n > (SELECT avg(n) FROM per_user) ORDER BY n DESC, user LIMIT 3""",
    "totals": "SELECT 'all' AS scope, count(*) AS n FROM events UNION ALL SELECT 'mobile', count(*) FROM mobile",
}
for title, sql in TILES.items():
    print(title)
    spark.sql(sql).show()
spark.sql(TILES["by_os"]).explain()
spark.sql("""SELECT a.user, min(b.ts) AS bought FROM mobile a JOIN mobile b
             ON a.user = b.user AND a.kind = 'view' AND b.kind = 'buy' AND b.ts BETWEEN a.ts AND a.ts + INTERVAL 3 HOURS
             GROUP BY a.user ORDER BY bought, a.user""").show(3)
spark.sql("CLEAR CACHE")
print(spark.table("mobile").count())
