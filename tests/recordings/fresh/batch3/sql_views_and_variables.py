"""A script of SQL statements: views, variables and a function."""
statements = """
CREATE TABLE trips (id INT, city STRING, km DOUBLE, fare DECIMAL(7,2), day DATE) USING parquet PARTITIONED BY (day);
INSERT INTO trips VALUES (1, 'Oslo', 3.2, 14.5, DATE'2026-05-01'), (2, 'Oslo', 11.0, 38, DATE'2026-05-01'), (3, 'Rome', 6.4, 17.25, DATE'2026-05-02');
INSERT INTO trips PARTITION (day = '2026-05-03') SELECT id + 10, city, km * 2, fare, FROM trips;
INSERT INTO trips PARTITION (day = '2026-05-03') SELECT id + 10, city, km * 2, fare FROM trips WHERE city = 'Rome';
CREATE VIEW long_trips AS SELECT city, km, fare / km AS per_km FROM trips WHERE km > 5;
DECLARE VARIABLE min_fare = 15
""".split(";")
for s in statements:
    try:
        spark.sql(s)
    except Exception as e:
        print(type(e).__name__)
spark.sql("SHOW PARTITIONS trips").show()
spark.sql("SELECT city, round(avg(per_km), 2) AS per_km FROM long_trips GROUP BY city ORDER BY city").show()
spark.sql("SELECT id FROM trips WHERE fare > min_fare AND day >= '2026-05-02' ORDER BY id").show()
spark.sql("CREATE TEMPORARY FUNCTION miles(km DOUBLE) RETURNS DOUBLE RETURN round(km * 0.621, 1)")
spark.sql("SELECT id, miles(km) AS mi FROM trips ORDER BY id").show()
spark.sql("ALTER TABLE trips DROP PARTITION (day = '2026-05-01')")
spark.sql("ANALYZE TABLE trips COMPUTE STATISTICS")
print(spark.table("trips").count(), [c.name for c in spark.catalog.listColumns("trips")])
spark.sql("TRUNCATE TABLE trips")
spark.sql("SELECT count(*), max(km) FROM long_trips").show()
