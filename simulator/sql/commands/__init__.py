"""What each command does. `spark.catalog` and `spark.conf` call the same functions."""
