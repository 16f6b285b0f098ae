"""What a run did, as plain data. The simulator writes it, so does the reader of real Spark's event logs,
and it is all that the views read.

`model` has the runs and steps, and `events` has what happened to stored data within a step.
Nothing here imports the engine or polars.
"""
