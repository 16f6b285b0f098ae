"""Which sorts Spark drops, because an operator above them sorts or shuffles again."""
from pyspark.sql import Window
from pyspark.sql import functions as F

spark.conf.set("spark.sql.adaptive.enabled", False)
rows = spark.createDataFrame([(i, i % 3, i * 2) for i in range(9)], "id long, k long, v long")
by_key = Window.partitionBy("k")
rows.orderBy("v").withColumn("r", F.rank().over(by_key.orderBy("id"))).explain()
rows.orderBy("v").withColumn("r", F.row_number().over(by_key.orderBy("id"))).explain()
rows.orderBy("v").withColumn("r", F.sum("v").over(by_key)).explain()
rows.sortWithinPartitions("v").withColumn("r", F.sum("v").over(by_key)).explain()
rows.sortWithinPartitions("v").withColumn("r", F.first("v").over(by_key)).explain()
rows.sortWithinPartitions("v").withColumn("r", F.row_number().over(by_key.orderBy("id"))).explain()
rows.sortWithinPartitions("v").repartition(3).explain()
rows.sortWithinPartitions("v").repartition("k").explain()
rows.sortWithinPartitions("v").groupBy("k").agg(F.first("v")).explain()
rows.sortWithinPartitions("v").groupBy("k").agg(F.collect_list("v")).explain()
rows.orderBy("v").repartition(3).explain()
rows.orderBy("v").dropDuplicates(["k"]).explain()
