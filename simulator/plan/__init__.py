"""Catalyst in small: immutable trees, and the phases that rewrite them.

    unresolved -> analyzer -> logical -> optimizer -> planner -> physical -> adaptive

Read `tree`, `expressions` and `logical` first. Every phase is a set of small rules over those.
"""
