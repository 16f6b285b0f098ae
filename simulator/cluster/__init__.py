"""The simulated cluster: the rows are real, and the machines are not.

An `rdd` is a recipe for some partitions. An action hands one to the `scheduler`, which cuts its lineage into
stages at each `shuffle` and skips those whose output is still there. The `task_scheduler` runs a stage once
for all its `tasks`, on one polars frame, and then plays the tasks one by one onto the executors, where they
read and store `blocks`. `stores` ties blocks to a cache, and `checkpoints` cuts the lineage behind them.

Rows and record counts are exact. `sizes` models bytes and `costs` models time.
"""
