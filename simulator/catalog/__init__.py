"""Where rows come from and go to.

`store` is the file system, with the overlay that makes a run a dry run. `listing` finds the files under a
path, `formats` decodes and encodes them, and `delta` says which of them make up each version of a table.
A `relation` is what a plan holds of all that, and `reading` makes one. `catalog` and `session_catalog`
give names to tables and views. `writing` has the save modes, and `write_job` is the job that they all run.
"""
