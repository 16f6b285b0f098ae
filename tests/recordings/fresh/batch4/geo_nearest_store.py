"""The nearest store to each customer, by great-circle distance."""
from pyspark.sql import Window
from pyspark.sql.functions import asin, broadcast, col, cos, lit, pow, radians, round, row_number, sin, sqrt

stores = spark.createDataFrame([("Paris", 48.8566, 2.3522), ("Berlin", 52.52, 13.405), ("Madrid", 40.4168, -3.7038)], ["store", "slat", "slon"])
people = spark.createDataFrame([(1, 50.85, 4.35), (2, 41.39, 2.17), (3, 50.08, 14.44), (4, 45.76, 4.84), (5, None, None)], "id int, lat double, lon double")

def haversine(lat1, lon1, lat2, lon2):
    a = pow(sin(radians(lat2 - lat1) / 2), 2) + cos(radians(lat1)) * cos(radians(lat2)) * pow(sin(radians(lon2 - lon1) / 2), 2)
    return lit(2 * 6371) * asin(sqrt(a))

pairs = people.dropna().crossJoin(broadcast(stores)).withColumn("km", round(haversine(col("lat"), col("lon"), col("slat"), col("slon")), 1))
nearest = pairs.withColumn("n", row_number().over(Window.partitionBy("id").orderBy("km"))).where("n = 1").select("id", "store", "km")
nearest.orderBy("id").show()
people.join(nearest, "id", "left_anti").show()
print(pairs.where(col("km") < 700).groupBy("store").count().orderBy("store").collect())
