"""Every picture of a trace. Nothing here can ask the engine: what is not in the trace is not shown.

`alignment` pairs the steps of two runs, and `scene` is one run as it stood at a step, or part of the way
through it. Each module of `tabs` turns a scene into a `drawing`: lines of styled text that fit a width.
`report` prints those lines, `widgets` scrolls them, and `export` puts them in a page. Plans and stage DAGs
are first made into a `graph`, which `rails` draws in text and `export.dot` gives to Graphviz.
"""
