"""`cachelab list`"""

from itertools import groupby

from simulator.script.scenarios import scenarios
from simulator.trace.wording import sentence


def list_scenarios() -> None:
    """List the built-in scenarios."""
    every = scenarios()
    width = max(len(scenario.name) for scenario in every)
    for chapter, members in groupby(every, lambda scenario: scenario.chapter):
        print(sentence(chapter))
        for scenario in members:
            print(f"  {scenario.name:{width}}  {scenario.title}")
    print("\nSee one with `cachelab compare NAME`, or step through it with `cachelab tui NAME`.")
