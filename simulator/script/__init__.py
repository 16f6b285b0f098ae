"""Loads a script or notebook, and runs it one statement at a time. Commands call `api.trace_of`.

`targets` and `scenarios` find the file, and `notebooks` turns its cells into Python `statements`.
`header` reads its `# /// cachelab` block into options.
`runner` runs it in one mode, with the `predefined` names, and records the steps.
`failures` says what an exception means: the script's fault, a consequence of one, or ours.
`process`, `imports` and `scratch` give each run fresh Python state.
`guard` keeps a dry run from changing files, starting programs and using the network.
`native_writers` lets it hear the files that polars and Arrow write.
"""
