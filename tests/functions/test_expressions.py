"""Every expression in `cases/` gives the name, type and values, or the error, that Spark gave."""
