"""The verdict on two runs: a job on classic and on serverless, or two scripts in one mode.

`comparison` pairs what the runs returned, printed and wrote, and `judging` says whether a pair agrees.
For a pair that does not, `rows` finds where, `causes` why, and `chance` whether Python's own luck did it.
`summary` puts that together with the failures and the difference in `work`.
"""

from simulator.trace.verdict.comparison import Comparison
from simulator.trace.verdict.summary import verdict_from

__all__ = ["Comparison", "verdict_from"]
