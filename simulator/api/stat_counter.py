"""What `rdd.stats()` returns."""

import math
from collections.abc import Iterator


class StatCounter:
    """The count, mean and spread of some numbers, kept in a form that can be merged."""

    def __init__(self, values: Iterator[float]) -> None:
        self.n, self.mu, self.m2, self.minValue, self.maxValue = 0, 0.0, 0.0, math.inf, -math.inf
        for value in values:
            self.n, before = self.n + 1, value - self.mu
            self.mu += before / self.n
            self.m2 += before * (value - self.mu)
            self.minValue, self.maxValue = min(self.minValue, float(value)), max(self.maxValue, float(value))

    def mergeStats(self, other: StatCounter) -> StatCounter:
        if not (self.n and other.n):
            return self if self.n else other
        gap, total = other.mu - self.mu, self.n + other.n
        # When one side is far larger, moving its mean a little loses the fewest digits.
        if self.n > 10 * other.n:
            self.mu += gap * other.n / total
        elif other.n > 10 * self.n:
            self.mu = other.mu - gap * self.n / total
        else:
            self.mu = (self.mu * self.n + other.mu * other.n) / total
        self.n, self.m2 = total, self.m2 + (other.m2 + gap * gap * self.n * other.n / total)
        self.minValue, self.maxValue = min(self.minValue, other.minValue), max(self.maxValue, other.maxValue)
        return self

    def count(self) -> int:
        return self.n

    def mean(self) -> float:
        return self.mu

    def sum(self) -> float:
        return self.n * self.mu

    def min(self) -> float:
        return self.minValue

    def max(self) -> float:
        return self.maxValue

    def variance(self) -> float:
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> float:
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> float:
        return math.sqrt(self.variance())

    def sampleStdev(self) -> float:
        return math.sqrt(self.sampleVariance())

    def asDict(self, sample: bool = False) -> dict[str, float]:
        """As in PySpark, `sample=False` is what gives the sample's spread."""
        variance = self.variance() if sample else self.sampleVariance()
        totals = {"count": self.n, "mean": self.mu, "sum": self.sum(), "min": self.min(), "max": self.max()}
        return totals | {"stdev": math.sqrt(variance), "variance": variance}

    def __repr__(self) -> str:
        return (
            f"(count: {self.n}, mean: {self.mu}, stdev: {self.stdev()}, max: {self.max()}, min: {self.min()})"
        )
