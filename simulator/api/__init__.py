"""What a script imports as `pyspark`. These classes turn calls into logical plans, and do no work themselves.

`modules` maps PySpark's module names onto this package, and `active` knows which run they belong to.
"""
