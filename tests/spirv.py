"""The smallest SPIR-V module that has a kernel, written from the specification's tables."""

import struct

ADDRESSES, KERNEL, SHADER, FLOAT64 = 4, 6, 1, 10


def module(*capabilities, order="<", minor=0):
    """A module with the empty kernel `nop`."""
    void, signature, function, label = 1, 2, 3, 4
    instructions = [
        *((17, each) for each in capabilities or (ADDRESSES, KERNEL)),
        (14, 2, 2),  # OpMemoryModel Physical64 OpenCL
        (15, 6, function, int.from_bytes(b"nop\0", "little")),  # OpEntryPoint Kernel
        (19, void),
        (33, signature, void),
        (54, void, function, 0, signature),
        (248, label),
        (253,),  # OpReturn
        (56,),  # OpFunctionEnd
    ]
    words = [0x07230203, 1 << 16 | minor << 8, 0, label + 1, 0]
    for operation, *operands in instructions:
        words += [(len(operands) + 1) << 16 | operation, *operands]
    return struct.pack(f"{order}{len(words)}I", *words)
