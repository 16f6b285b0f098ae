"""Java's StrictMath, which gives the same digits on every machine. Polars can differ in the last."""

import sys

import polars as pl

from simulator.functions.numbers import divide

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # Their sum has more digits than a double.


def _where_normal(values: pl.Series, strict: pl.Series, plain: pl.Series) -> pl.Series:
    """The series below hold for positive doubles of full precision, and not for infinity or NaN."""
    return strict.zip_with(values.is_between(sys.float_info.min, sys.float_info.max), plain)


def log(values: pl.Series) -> pl.Series:
    bits = values.reinterpret(dtype=pl.Int64)
    high = bits // (1 << 32) % (1 << 20)
    power = bits // (1 << 52) - 1023 + (high >= 0x6A09C).cast(pl.Int64)
    f = (bits - power * (1 << 52)).reinterpret(dtype=pl.Float64) - 1  # value = 2^power * (1 + f)
    s = divide(f, 2 + f)
    z = s * s
    w = z * z
    odd = z * (
        0.6666666666666735 + w * (0.2857142874366239 + w * (0.1818357216161805 + w * 0.14798198605116586))
    )
    series = odd + w * (0.3999999999940942 + w * (0.22222198432149784 + w * 0.15313837699209373))
    half_square, low = 0.5 * f * f, power * _LN2_LOW
    far = half_square - (s * (half_square + series) + low)
    correction = far.zip_with(high.is_between(0x6147A, 0x6B851), s * (f - series) - low)
    return _where_normal(values, power * _LN2_HIGH - (correction - f), values.log())


def log10(values: pl.Series) -> pl.Series:
    bits = values.reinterpret(dtype=pl.Int64)
    power = bits // (1 << 52) - 1023 + (values < 1).cast(pl.Int64)
    fraction = (bits - power * (1 << 52)).reinterpret(dtype=pl.Float64)
    strict = (
        power * 3.694239077158931e-13 + 0.4342944819032518 * log(fraction)
    ) + power * 0.30102999566361177
    return _where_normal(values, strict, values.log10())


def exp(values: pl.Series) -> pl.Series:
    power = (values * 1.4426950408889634).round(mode="half_away_from_zero")
    high, low = values - power * _LN2_HIGH, power * _LN2_LOW
    r = high - low  # The result is 2^power * exp(r).
    z = r * r
    tail = 6.613756321437934e-05 + z * (-1.6533902205465252e-06 + z * 4.1381367970572385e-08)
    c = r - z * (0.16666666666666602 + z * (-0.0027777777777015593 + z * tail))
    strict = (1 - ((low - divide(r * c, 2 - c)) - high)) * 2.0**power
    return strict.zip_with(values.abs() < 700, values.exp())
