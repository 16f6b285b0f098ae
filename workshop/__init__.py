"""Exercises, `cachelab workshop`.

`pack` reads exercises from a folder, the built-in ones included. `grader` runs a learner's file beside the
solution, and holds it to goals on the `measures` of its trace; `child` does that in a process of its own.
`folder` is a learner's files and progress, `coach` is what the learner is told, and `watch` tells it at each
save. For instructors, `authoring` starts and validates a pack, and `report` sums up a class.
"""
