"""Spark's configuration keys, sorted by what cachelab can do about them."""

# The engine reads these. None is a key that has no default.
SIMULATED: dict[str, str | None] = {
    "spark.databricks.delta.retentionDurationCheck.enabled": "true",
    "spark.databricks.delta.schema.autoMerge.enabled": "false",
    "spark.memory.fraction": "0.6",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": "67108864b",
    "spark.sql.adaptive.autoBroadcastJoinThreshold": None,
    "spark.sql.adaptive.coalescePartitions.enabled": "true",
    "spark.sql.adaptive.coalescePartitions.minPartitionSize": "1048576b",
    "spark.sql.adaptive.coalescePartitions.parallelismFirst": "true",
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.localShuffleReader.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "5.0",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "268435456b",
    "spark.sql.analyzer.failAmbiguousSelfJoin": "true",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.autoBroadcastJoinThreshold": "10485760b",
    "spark.sql.caseSensitive": "false",
    "spark.sql.codegen.wholeStage": "true",
    "spark.sql.exchange.reuse": "true",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "10000",
    "spark.sql.execution.pythonUDF.arrow.enabled": "true",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.maxPartitionBytes": "134217728b",
    "spark.sql.files.maxRecordsPerFile": "0",
    "spark.sql.files.openCostInBytes": "4194304b",
    "spark.sql.join.preferSortMergeJoin": "true",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "false",
    "spark.sql.parquet.compression.codec": "snappy",
    "spark.sql.parquet.mergeSchema": "false",
    "spark.sql.pivotMaxValues": "10000",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "200",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.sql.streaming.checkpointLocation": None,
    "spark.sql.streaming.schemaInference": "false",
    "spark.sql.variable.substitute": "true",
}

# Another value would change Spark's answer, so only this one is accepted.
FIXED = {
    "spark.memory.offHeap.enabled": "false",
    "spark.sql.adaptive.forceOptimizeSkewedJoin": "false",
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.cbo.enabled": "false",
    "spark.sql.columnNameOfCorruptRecord": "_corrupt_record",
    "spark.sql.crossJoin.enabled": "true",
    "spark.sql.debug.maxToStringFields": "25",
    "spark.sql.defaultCacheStorageLevel": "MEMORY_AND_DISK",
    "spark.sql.execution.arrow.enabled": "true",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.groupByAliases": "true",
    "spark.sql.groupByOrdinal": "true",
    "spark.sql.inMemoryColumnarStorage.batchSize": "10000",
    "spark.sql.inMemoryColumnarStorage.compressed": "true",
    "spark.sql.jsonGenerator.ignoreNullFields": "true",
    "spark.sql.mapKeyDedupPolicy": "EXCEPTION",
    "spark.sql.optimizer.dynamicPartitionPruning.enabled": "true",
    "spark.sql.orderByOrdinal": "true",
    "spark.sql.parquet.enableVectorizedReader": "true",
    "spark.sql.parquet.filterPushdown": "true",
    "spark.sql.repl.eagerEval.enabled": "false",
    "spark.sql.sources.default": "parquet",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "true",
    "spark.sql.storeAssignmentPolicy": "ANSI",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
}

# Any other key under these prefixes is refused, unless it is harmless. Keys elsewhere are simply kept.
CHANGES_ANSWERS = r"spark\.(sql\.|memory\.|testing\.|shuffle\.service\.|task\.cpus)"
HARMLESS = r"""(?x)spark\.sql\.(
    broadcastTimeout | warehouse\.dir | catalogImplementation | (ui|hive|avro|orc|pyspark\.jvmStacktrace)\..*
    | execution\.arrow(\.pyspark)?\.(fallback|selfDestruct)\.enabled | repl\.eagerEval\.(maxNumRows|truncate)
    | streaming\.(forceDeleteTempCheckpointLocation|metricsEnabled|stopTimeout|stateStore\..*|ui\..*)
    | (legacy\.)?parquet\.(datetime|int96)RebaseModeIn(Read|Write) | parquet\.outputTimestampType
    | sources\.commitProtocolClass | parquet\.output\.committer\.class
)"""
# What a script sets to have Delta tables, which cachelab always has.
DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}

# Only the builder may set these: they are read once, when the application starts.
STATIC = r"spark\.sql\.(warehouse\.dir|extensions|catalogImplementation|globalTempDatabase|cache\.serializer)"
CLUSTER = r"""(?x)spark\.(
    serializer | checkpoint\.(dir|compress) | scheduler\.mode
    | (driver|executor)\.(memory|cores|memoryOverhead|maxResultSize|instances)
    | memory\.(fraction|storageFraction|offHeap\.(enabled|size))
    | dynamicAllocation\.(enabled|(min|max)Executors)
    | (rdd|shuffle|broadcast)\.compress | shuffle\.service\.enabled | speculation | task\.(cpus|maxFailures)
    | network\.timeout | kryoserializer\.buffer(\.max)? | (ui|eventLog)\.enabled | jars(\.packages)?
)"""

# A key's type shows in its default. These have none, so here is a value of the right type.
EXAMPLES = {
    "spark.default.parallelism": "2",
    "spark.executor.memory": "1024b",
    "spark.sql.adaptive.autoBroadcastJoinThreshold": "1024b",
}
CHOICES = {
    "spark.sql.legacy.timeParserPolicy": ("CORRECTED", "EXCEPTION", "LEGACY"),
    "spark.sql.sources.partitionOverwriteMode": ("DYNAMIC", "STATIC"),
}
