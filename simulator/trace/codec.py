"""A trace as JSON, and back."""

import msgspec

from simulator.trace.model import VERSION, Trace


class TraceError(Exception):
    """The data is not a trace that this cachelab can read."""


class Versioned(msgspec.Struct):
    version: int


def encode(trace: Trace) -> bytes:
    try:
        return msgspec.json.encode(trace)
    except UnicodeEncodeError:
        # Python text may hold half a surrogate pair, which UTF-8 cannot.
        import json

        return json.dumps(msgspec.to_builtins(trace), ensure_ascii=False).encode(errors="replace")


def decode(data: bytes) -> Trace:
    try:
        # An editor or a shell may have saved it with a byte order mark.
        text = data.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=Versioned).version
        if version != VERSION:
            advice = "Upgrade cachelab." if version > VERSION else "Run the script again."
            raise TraceError(f"its format is version {version}, and this cachelab reads {VERSION}. {advice}")
        trace = msgspec.json.decode(text, type=Trace)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise TraceError(f"it is not a trace that cachelab saved ({error}).") from None
    if len(trace.runs) not in (1, 2):
        raise TraceError(f"it holds {len(trace.runs)} runs, and a trace has one or two.")
    return trace
