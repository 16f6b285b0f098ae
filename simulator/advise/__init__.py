"""What if a cache were added here, or removed there? Nothing is estimated: the changed script is run.

`changes` finds the edits that are worth trying, `trials` measures one run against another, and `adviser`
tries each edit and ranks them.
"""
