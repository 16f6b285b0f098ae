"""Loads a script or notebook, and runs it one statement at a time. Commands call `api.trace_of`.

`targets` and `scenarios` find the file, and `notebooks` turns its cells into Python `statements`.
`header` reads its `# /// cachelab` block into options.
`runner` runs it in one mode, on a `deep_stack`, with the `predefined` names, and records the steps.
`comparing` gives two runs their verdict, and `child` runs them in another process, for the TUI.
`failures` says whose fault an exception is, and `consequences` whether it only follows from another.
`faults` kills an executor on request.
`process`, `imports` and `scratch` give each run fresh Python state.
`guard` keeps a dry run from changing files, starting programs and using the network.
`native_writers` lets it hear the files that polars and Arrow write.
"""
