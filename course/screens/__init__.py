"""The course in the TUI: `app` moves between the list of lessons, a lesson, and free play."""
