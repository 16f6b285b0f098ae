"""Where the parts meet: an `Application` has `Session`s, whose `Dataset`s each have a `QueryExecution`.

`query_execution` takes one query through every phase, and is the file to read first. When a query has run,
`describe` writes it into the trace, with what `activity` found its operators to have done.
"""
