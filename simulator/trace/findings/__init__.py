"""What a finished run could have done better. docs/findings.md has an example of each.

A finding is one function from the ledger to `Finding`s, marked with `@finds`, in one of these modules:
`work` (done more than once), `stores` (caches that do not pay) and `partitions` (uneven ones).
"""

from simulator.trace.findings import partitions, stores, work
from simulator.trace.findings.registry import FINDERS
from simulator.trace.ledger import Ledger
from simulator.trace.model import Finding
from simulator.trace.wording import sentence

__all__ = ["FINDERS", "findings_of", "partitions", "stores", "work"]

MOST_OF_A_KIND = 3


def findings_of(ledger: Ledger) -> list[Finding]:
    findings: list[Finding] = []
    for code, finder in FINDERS.items():
        by_line: dict[int, Finding] = {}  # A line in a loop is reported once.
        for line, *texts in finder(ledger):
            by_line.setdefault(line, Finding(code, line, *map(sentence, texts)))
            if len(by_line) == MOST_OF_A_KIND:
                break
        findings += by_line.values()
    return sorted(findings, key=lambda finding: finding.line)
