"""Lists taken apart and put together again, so that their elements can be treated as one column."""

from typing import Any

import polars as pl


def keep_where(series: pl.Series, kept: pl.Series) -> pl.Series:
    """Null in the other rows."""
    if kept.all(ignore_nulls=False):
        return series
    return pl.select(pl.when(kept).then(series)).to_series()


def filled(series: pl.Series, value: Any) -> pl.Series:
    """`fill_null`, which starts a query even if there is no null."""
    return series.fill_null(value) if series.has_nulls() else series


def elements_of[Lists: (pl.Series, pl.Expr)](lists: Lists) -> Lists:
    return lists.explode(empty_as_null=False, keep_nulls=False)


def in_order[Lists: (pl.Series, pl.Expr)](
    lists: Lists, descending: bool = False, nulls_last: bool = False
) -> Lists:
    """Each list sorted. For many short lists, `list.sort` takes twenty times as long."""
    return lists.list.eval(pl.element().sort(descending=descending, nulls_last=nulls_last))


def listed(values: pl.Series) -> pl.Series:
    """Each value alone in a list. A null gives an empty one."""
    return pl.select(pl.concat_list(values).list.drop_nulls()).to_series()


def origins(lengths: pl.Series) -> pl.Series:
    """For each element, the row that it is in."""
    rows = pl.int_range(len(lengths), dtype=pl.UInt32, eager=True)
    return elements_of(rows.repeat_by(lengths.fill_null(0)))


def regroup(elements: pl.Series, lengths: pl.Series) -> pl.Series:
    """Lists of these lengths. A null length gives a null list."""
    grouped = pl.DataFrame({"row": origins(lengths).set_sorted(), "item": elements}).group_by(
        "row", maintain_order=True
    )
    lists = pl.concat([elements.clear().implode(), grouped.agg("item")["item"]])
    has_items = (lengths > 0).cast(pl.UInt32)
    return lists.gather(has_items.cum_sum() * has_items)
