"""The cost model, in milliseconds. It ranks the kinds of work sensibly; it does not predict a real run."""

from simulator.trace.events import Place
from simulator.trace.model import Task

STAGE = 10.0  # Planning a stage and sending its code to the executors.
TASK = 4.0

# For each row:
SOURCE_ROW = 200e-6
OPERATOR_ROW = 10e-6  # In each operator that it comes out of.
SHUFFLE_WRITE_ROW = 250e-6
SHUFFLE_READ_ROW = 150e-6
OUTPUT_ROW = 400e-6
PYTHON_ROW = 2000e-6

# For each byte of a block:
READ_BYTE: dict[Place, float] = {"memory": 0.2e-6, "disk": 2e-6}
WRITE_BYTE: dict[Place, float] = {"memory": 2e-6, "disk": 5e-6}
NETWORK_BYTE = 4e-6


def of_records(task: Task) -> float:
    return (
        TASK
        + SOURCE_ROW * task.source_rows
        + SHUFFLE_WRITE_ROW * task.shuffle_write_records
        + SHUFFLE_READ_ROW * task.shuffle_read_records
        + OUTPUT_ROW * task.output_records
    )
