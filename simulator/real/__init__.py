"""Apache Spark itself: its event logs as traces, and a simulated run checked against a real one.

`log_files` and `log_events` open an event log and decode the few fields that we use.
`replay` folds those events into a run, with `log_queries` and `log_storage`.
`apache_spark` runs a script on Apache Spark, in the process `driver`.
`facts` reduces a run to what can be compared, and finds the first difference.
`verify` simulates, decides whether it is safe to run for real, and compares.
`record` refreshes the `recordings` that the tests compare against.
"""
