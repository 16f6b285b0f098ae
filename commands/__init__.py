"""The subcommands, which parse, call and print. A new one is a function and a line in `cachelab.COMMANDS`.

Import the engine and the views inside the function, because `--help` imports every module here.
Raise `UsageError` for a wrong call, and `typer.Exit` for any other exit status.
"""
