"""Spark's functions and operators, each defined once for the API, SQL, the analyzer and the executor.

    @spark_function(DATE, returns=INT)
    def dayofweek(date: pl.Expr) -> pl.Expr:
        \"""Sunday is 1 and Saturday is 7.\"""
        return date.dt.weekday() % 7 + 1

`registry` holds the decorators and finds a function by name. `resolve` turns a name and its arguments into a
typed `Call`, adding the casts that `coercion` allows. `evaluate` then computes one expression node at a time,
for a whole column at once. Under ANSI a row can fail, so a node gives its values together with the rows that
failed, and a failure is raised only if Spark would have reached that row. `aggregation` and `windows` do
the same for functions of many rows. The other modules are families of functions.
"""
