"""The everyday calls around each migration blocker."""
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession, SQLContext, functions as F

session = SparkSession.builder.master("local[4]").config("spark.executor.memory", "1g").getOrCreate()  # expect: model
assert session is spark
SparkSession.builder.config("spark.sql.shuffle.partitions", 8).getOrCreate()
assert spark.conf.get("spark.sql.shuffle.partitions") == "8"
spark.conf.unset("spark.sql.shuffle.partitions")
assert spark.conf.get("spark.sql.shuffle.partitions") == "auto"  # expect: model
assert spark.conf.get("spark.sql.legacy.timeParserPolicy") == "CORRECTED"  # expect: model
assert spark.conf.get("spark.databricks.execution.timeout") == "9000"
spark.conf.set("spark.databricks.execution.timeout", 20_000)
spark.conf.set("spark.sql.files.maxPartitionBytes", "64m")
spark.sql("SET spark.sql.session.timeZone = Asia/Taipei")
assert spark.conf.get("spark.sql.session.timeZone") == "Asia/Taipei"
spark.sql("SET spark.sql.adaptive.enabled = false")  # expect: error CONFIG_NOT_AVAILABLE, model
spark.conf.set("spark.checkpoint.dir", "/Volumes/main/scratch/v")  # expect: error CONFIG_NOT_AVAILABLE
spark.conf.unset("my.key")  # expect: error CONFIG_NOT_AVAILABLE

sc.defaultParallelism  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED, model
sqlContext.sql("SELECT 1")  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED
SQLContext(spark)  # expect: error JVM_ATTRIBUTE_NOT_SUPPORTED
SparkContext.getOrCreate()  # expect: error RuntimeError
SparkContext(conf=SparkConf())  # expect: error RuntimeError
assert not hasattr(spark, "sparkContext") and getattr(spark, "_jvm", None) is None
spark.range(1).toJSON()  # expect: error NOT_IMPLEMENTED
spark.range(3).foreach(lambda row: None)  # expect: jobs
spark.range(3).foreachPartition(lambda rows: None)  # expect: jobs
assert len(list(spark.range(3).toLocalIterator())) == 3

spark.read.text("/dbfs/tmp/a.txt").count()  # expect: error DBFS_DISABLED, model
spark.range(1).write.parquet("dbfs:/FileStore/a")  # expect: error DBFS_DISABLED, no jobs
dbutils.fs.ls("/mnt/lake")  # expect: error DBFS_DISABLED
spark.sql("CREATE TABLE t (a INT) LOCATION '/mnt/lake/t'")  # expect: error DBFS_DISABLED
spark.sql("SELECT * FROM parquet.`dbfs:/a`")  # expect: error DBFS_DISABLED
spark.range(2).write.parquet("dbfs:/Volumes/main/scratch/v/a")
assert spark.read.parquet("/Volumes/main/scratch/v/a").count() == 2
assert spark.table("sales.orders").count() == 1200
spark.sql("SELECT '${day}'")  # expect: error CACHELAB_HIVE_VARIABLE, model
spark.sql("CREATE OR REPLACE GLOBAL TEMP VIEW v AS SELECT 1")  # expect: error NOT_SUPPORTED_WITH_SERVERLESS
spark.range(1).checkpoint(eager=False)  # expect: error NOT_SUPPORTED_WITH_SERVERLESS, model

wrong = spark.range(1).select("nope").filter("a >").orderBy("neither").withColumn("b", F.col("c"))
wrong = spark.range(1).select("nope").join(spark.range(1), "id").groupBy("a").count().drop("x").distinct()
wrong.dtypes  # expect: error UNRESOLVED_COLUMN
repr(wrong)  # expect: error UNRESOLVED_COLUMN
wrong.explain()  # expect: error UNRESOLVED_COLUMN
wrong.printSchema()  # expect: error UNRESOLVED_COLUMN
wrong.cache()  # expect: error UNRESOLVED_COLUMN
wrong.storageLevel  # expect: error UNRESOLVED_COLUMN
wrong.isStreaming  # expect: error UNRESOLVED_COLUMN
wrong.createOrReplaceTempView("v")  # expect: error UNRESOLVED_COLUMN
