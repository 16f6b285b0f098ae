"""Rewrites an analyzed plan into a cheaper one that gives the same rows. Spark: Optimizer.

`batches` lists the rules in the order in which they run. Each rule is a function that matches one shape and
returns its argument where it does not match; `rule` does the walking. The rules keep Spark's names and order,
because the plan that comes out must be the one that Spark prints.

Start with `filters`, `projections` and `limits`: they explain most of what a plan shows.

Left out: cost-based join reordering (off in Spark by default) and Bloom filters (for scans above 10 GB).
"""
