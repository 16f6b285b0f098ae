"""Where the parts meet: an `Application` has `Session`s, whose `Dataset`s each have a `QueryExecution`."""
