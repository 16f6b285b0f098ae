"""Chooses how an optimized plan runs. Spark: SparkPlanner, and QueryExecution's preparations.

pipeline      the steps below in their order, with AQE or without
strategies    one physical operator, or a few, for each logical one; `aggregation` and `join_selection` choose
requirements  an exchange or a sort wherever a child does not give what its parent needs
preparations  the last tidying: needless sorts, code generation stages, exchanges that can be shared
"""
