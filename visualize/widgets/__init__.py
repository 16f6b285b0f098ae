"""The parts of the TUI. State comes down through methods, and intent goes up as messages.

`replay.Replay` is the whole view of one trace, and works in any app that has called `themes.install`.
"""
