"""The kinds of join, grouped by what a rule needs to know of them."""

INNER_LIKE = ("Inner", "Cross")
SEMI_OR_ANTI = ("LeftSemi", "LeftAnti")

# These fill that side with nulls, for a row of the other side that matches nothing.
PADS_LEFT = ("RightOuter", "FullOuter")
PADS_RIGHT = ("LeftOuter", "FullOuter", "LeftSingle")

# The side that may be broadcast. No task can tell which of that side's rows matched nothing anywhere.
BUILDS_LEFT = (*INNER_LIKE, "RightOuter")
BUILDS_RIGHT = (*INNER_LIKE, *SEMI_OR_ANTI, "LeftOuter", "LeftSingle", "ExistenceJoin")
