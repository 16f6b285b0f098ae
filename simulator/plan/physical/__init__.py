"""Physical operators: how a query runs. Each makes an RDD from its children's, and says what it needs.

`base` has what they share. `scans` read, `basic` work row by row, and `exchange` moves rows between
executors.
An operator computes the rows of all of a stage's tasks at once: see `simulator.plan.rows`.
"""
