"""Apache Spark itself: its event logs as traces, and a simulated run checked against a real one.

log_files, log_events   open an event log and decode the few fields that we use
replay                  folds those events into a run
facts                   reduces a run to what can be compared, and finds the first difference
verify, driver          run a script on Apache Spark, in a process of its own
record                  refreshes the recordings that the tests compare against
"""
