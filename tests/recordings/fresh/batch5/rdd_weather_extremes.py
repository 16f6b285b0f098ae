"""Station extremes, with a secondary sort and a counter of bad lines."""
sc = spark.sparkContext
lines = [f"S{i % 3},{2020 + i % 4},{(i * 37) % 61 - 20}" for i in range(36)] + ["S9,oops", ""]
bad = sc.accumulator(0)

def parse(line):
    try:
        station, year, temp = line.split(",")
        return [((station, int(year)), int(temp))]
    except ValueError:
        bad.add(1)
        return []

readings = sc.parallelize(lines, 3).flatMap(parse)
readings.persist()
print(readings.count(), bad.value)
hottest = readings.reduceByKey(max)
coldest = readings.reduceByKey(min)
print(sorted(hottest.join(coldest).mapValues(lambda p: p[0] - p[1]).collect())[:4])
ordered = readings.repartitionAndSortWithinPartitions(2, lambda key: int(key[0][1:]))
print([part[:2] for part in ordered.glom().collect()])
print(readings.values().reduce(lambda a, b: a + b), readings.values().max(), round(readings.values().stdev(), 3))
spark.createDataFrame(hottest.map(lambda kv: (*kv[0], kv[1])), ["station", "year", "high"]).where("high > 35").orderBy("station", "year").show()
