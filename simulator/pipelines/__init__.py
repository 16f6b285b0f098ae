"""Standalone materialized views and streaming tables: the durable alternative to a cache.

A `Flow` is the query behind one of them, and `flows` runs its updates. `statements` and `api.pipelines` are
the two ways to define one, `schedules` says when it refreshes by itself, and `stores` shows it in the trace.
"""
