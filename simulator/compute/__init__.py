"""All that differs between classic Spark and Databricks serverless. `base.Compute` lists it.

Classic caches lazily, on the executors, and finds a cache by comparing plans (`cache_manager`).
Serverless stores a snapshot at once, away from the executors, and only descendants read it (`snapshots`).
`client` lists how their two PySpark libraries differ, and `refusals` what serverless does not allow.
"""
