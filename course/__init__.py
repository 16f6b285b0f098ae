"""The guided course, `cachelab learn`.

`lesson` reads lesson files from any folder. `figures` names what can be measured in a trace, and `rehearsal`
runs a lesson to fill in its prose and find the right answers. `sitting` is one learner's way through a
lesson, which `screens` shows in the TUI and `plain` as questions and answers. `progress` remembers it.
"""
