"""Structured Streaming: a stream is a batch query, run again and again on whatever files are new.

`relation` is the leaf that makes a plan a stream, and `batches` puts the new files in its place. `query`
runs the batches and keeps the `checkpoint`, and `sinks` says where their rows go. A query that keeps state
between batches, such as an aggregate, is refused.
"""
