"""Spark without the JVM. One `count()` passes through the packages in this order:

    script     runs the user's file, statement by statement
    api, sql   turn its calls and its SQL text into an unresolved logical plan
    compute    decides what classic and serverless do differently, such as finding a cache
    execution  takes the plan through its phases
    plan       analyzes, optimizes and plans it; `functions` and `catalog` say what the names mean
    cluster    cuts the plan's RDDs into stages and runs their tasks
    trace      keeps what happened, for the views

`docs/architecture.md` follows that `count()` in detail.
"""
