"""SQL text to the same logical plans that the DataFrame API builds, and to commands.

`dialect` teaches sqlglot Spark's grammar. `expressions`, `relations` and `queries` turn its tree into
unresolved plans, and `statements` reads everything that is not a query into one of the `commands`.
`runner` is `spark.sql`. `names` and `ddl` read names and schemas without loading sqlglot, which is slow.
"""
