"""The subcommands: each parses, calls and prints. A new one is a function here and a line in `cachelab.COMMANDS`.

Import the engine and the views inside the function, because `--help` imports every module here.
Raise `UsageError` for a wrong call, and `typer.Exit` for any other exit status.
"""
