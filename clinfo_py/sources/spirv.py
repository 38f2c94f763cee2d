"""Reads the little of a SPIR-V module that says whether a driver can be given it."""

import struct
from typing import NamedTuple

BYTE_ORDERS = {b"\x03\x02\x23\x07": "<", b"\x07\x23\x02\x03": ">"}
HEADER_WORDS = 5
OP_CAPABILITY, OP_FUNCTION, OP_FUNCTION_END = 17, 54, 56
SHADER, KERNEL, FLOAT16, FLOAT64, IMAGE_BASIC = 1, 6, 9, 10, 13


class Module(NamedTuple):
    """`defect` says why no OpenCL driver can take it. Drivers may crash on such a module."""

    content: bytes
    version: str = ""
    capabilities: frozenset[int] = frozenset()
    defect: str = ""


def read_module(content: bytes) -> Module | None:
    """Return the module in a file's content, or None if that is not SPIR-V."""
    if not (order := BYTE_ORDERS.get(content[:4])):
        return None
    damaged = Module(content, defect="it is SPIR-V that is cut short or damaged")
    if len(content) % 4:
        return damaged
    words = struct.unpack(f"{order}{len(content) // 4}I", content)
    position, open_functions, capabilities = HEADER_WORDS, 0, set[int]()
    while position < len(words):
        length, operation = divmod(words[position], 1 << 16)
        if not length:
            return damaged
        if operation == OP_CAPABILITY:
            capabilities.update(words[position + 1 : position + length])
        open_functions += (operation == OP_FUNCTION) - (operation == OP_FUNCTION_END)
        position += length
    if position > len(words) or open_functions or not capabilities:
        return damaged
    is_shader = SHADER in capabilities and KERNEL not in capabilities
    return Module(
        # Not every driver swaps the bytes itself.
        struct.pack(f"={len(words)}I", *words),
        f"{words[1] >> 16 & 0xFF}.{words[1] >> 8 & 0xFF}",
        frozenset(capabilities),
        "it is SPIR-V for Vulkan or OpenGL, not for OpenCL" if is_shader else "",
    )
