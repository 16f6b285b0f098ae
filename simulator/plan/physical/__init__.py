"""Physical operators. Each says how its input must be spread and sorted, and turns into an RDD."""
