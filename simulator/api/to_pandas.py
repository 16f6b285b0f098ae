"""Collected rows as an Arrow table or a pandas frame, with the types that PySpark gives them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from simulator.errors import PySparkImportError
from simulator.functions.values import to_python
from simulator.plan.expressions import Attribute, Settings
from simulator.plan.types import MapType, TimestampType

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
