"""Requests and replies as bytes, in the encoding of a checkpoint's record (docs/formats.md)."""

import numbers
import os
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np


def encode(value: object) -> bytes:
    """A sequence becomes a Lua list, and None is left out of a mapping."""
    if isinstance(value, (np.generic, np.ndarray)) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool):
        return b"t" if value else b"f"
    if isinstance(value, int) and abs(value) < 2**63:
        return struct.pack("<cq", b"i", value)
    if isinstance(value, (numbers.Real, np.floating)):
        return struct.pack("<cd", b"d", value)
    if isinstance(value, (str, os.PathLike)):
        text = os.fsencode(value)
        if b"\0" in text:
            raise ValueError(f"{value!r} has a null byte")
        return struct.pack("<cq", b"s", len(text)) + text
    if isinstance(value, (list, tuple)):
        value = dict(enumerate(value, 1))
    if isinstance(value, Mapping):
        return b"{" + b"".join(encode(key) + encode(item) for key, item in value.items() if item is not None) + b"}"
    raise TypeError(f"Neap takes numbers, text, paths and booleans here, not {type(value).__name__}")


def _read(data: bytes, at: int) -> tuple[Any, int]:
    tag, at = data[at : at + 1], at + 1
    if tag in b"tf":
        return tag == b"t", at
    if tag == b"{":
        table = {}
        while data[at : at + 1] != b"}":
            key, at = _read(data, at)
            table[key], at = _read(data, at)
        return table, at + 1
    (number,) = struct.unpack_from("<d" if tag == b"d" else "<q", data, at)
    if tag == b"s":
        return os.fsdecode(data[at + 8 : at + 8 + number]), at + 8 + number
    return number, at + 8


def decode(data: bytes) -> Any:
    """Every table becomes a dict; that of a list is in the list's order."""
    return _read(data, 0)[0]
