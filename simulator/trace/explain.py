"""Says why: each step gets its reasons, and the run its findings. All of it comes from the trace alone."""

from simulator.trace.findings import findings_of
from simulator.trace.ledger import Ledger
from simulator.trace.model import Run
from simulator.trace.reasons import reasons_of


def annotate(run: Run) -> Run:
    ledger, told = Ledger(run), set[str]()
    for step in run.steps:
        ledger.advance(step)
        step.reasons = reasons_of(step, ledger, told)
    run.findings = findings_of(ledger)
    return run


def ledger_of(run: Run) -> Ledger:
    ledger = Ledger(run)
    for step in run.steps:
        ledger.advance(step)
    return ledger
