"""Adaptive query execution: run one stage, look at what it wrote, and plan the rest again.

stages     the parts that run by themselves, and the operator that reads a shuffle in a new way
execution  the loop
replanning what the logical plan learns from finished stages: empty inputs, and sides not to broadcast
reads      merging small partitions, and reading locally; `skew` splits large ones
"""
