"""What a run did, as plain data. The simulator writes it, so does the reader of real Spark's event logs,
and it is all that the views read.

`model` has the runs and steps, and `events` has what happened to stored data within a step.
`recorder` collects them as a script runs, and `codec` saves and loads them.
`explain` folds a run into a `ledger`, from which come each step's `reasons` and the run's `findings`.
`outcome` says how one run ended, and `verdict` compares two.
Nothing here imports the engine or polars.
"""
