"""Each advertised version of OpenCL C, and each way to make a program."""

import struct
from collections.abc import Iterator

import numpy as np
import pyopencl as cl

from ...case import Argument, Buffer, Case, HostCase, KernelCase, Skip, Skipped
from ...target import Target
from ..transfers import Comparisons, Kernels, holding, launch, read

# For each version, an expression of x = 7 that needs it, and its value.
NOVELTIES = {
    (1, 1): ("clamp((int3)(x, 2, 3), 0, 5).x", 5),
    (1, 2): ("popcount(x)", 3),
    (2, 0): ("ctz(8 * x) + get_global_linear_id()", 3),
}
VERSION_KERNEL = """\
kernel void version(int x, global int *macro, global int *results)
{{
    *macro = {macro};
    {results}
}}
"""
TRIPLE = "kernel void triple(global uint *values) { values[get_global_id(0)] *= 3; }"


def cases(target: Target) -> Iterator[Case | Skipped]:
    # No build option asks for 1.0.
    yield from (_version(version) for version in target.language_versions if version > (1, 0))
    yield HostCase(name="a program made from its binary", run=load_binary)
    linking = HostCase(name="compiling and linking separately", needs=("OpenCL 1.2",), run=link)
    has_linker = target.device.properties.get("CL_DEVICE_LINKER_AVAILABLE") is True
    yield linking if has_linker else Skipped(linking.name, "needs a linker")
    bits = target.device.integer("CL_DEVICE_ADDRESS_BITS")
    yield HostCase(
        name="a program in SPIR-V", needs=("spirv", "OpenCL 2.1"), run=load_spirv, parameters={"bits": bits}
    )


def _version(version: tuple[int, int]) -> KernelCase:
    novelties = [novelty for since, novelty in NOVELTIES.items() if since <= version]
    number = 100 * version[0] + 10 * version[1]

    def arguments() -> list[Argument]:
        return [
            np.int32(7),
            Buffer("__OPENCL_C_VERSION__", expected=np.array([number], np.int32)),
            Buffer("results", expected=np.array([value for _, value in novelties], np.int32)),
        ]

    return KernelCase(
        name="OpenCL C {}.{}".format(*version),
        source=VERSION_KERNEL.format(
            macro="__OPENCL_C_VERSION__" if version >= (1, 2) else "CL_VERSION_1_1",
            results=" ".join(f"results[{index}] = {text};" for index, (text, _) in enumerate(novelties)),
        ),
        options="-cl-std=CL{}.{}".format(*version),
        kernel="version",
        arguments=arguments,
        global_size=(1,),
    )


def tripled(queue: cl.CommandQueue, program: cl.Program, count: int) -> Comparisons:
    values = np.arange(5, 5 + count, dtype=np.uint32)
    buffer = holding(queue, values)
    launch(queue, cl.Kernel(program, "triple"), (count,), None, buffer)
    yield "the tripled values", 3 * values, read(queue, buffer, values)


def load_binary(queue: cl.CommandQueue, kernels: Kernels) -> Comparisons:
    binaries = cl.Program(queue.context, TRIPLE).build().get_info(cl.program_info.BINARIES)
    if not all(binaries):
        raise Skip("needs a driver that gives out binaries")
    yield from tripled(queue, cl.Program(queue.context, [queue.device], binaries).build(), 16)


def link(queue: cl.CommandQueue, kernels: Kernels) -> Comparisons:
    sources = (
        "uint thrice(uint x) { return 3 * x; }",
        "uint thrice(uint x);\n"
        "kernel void triple(global uint *v) { v[get_global_id(0)] = thrice(v[get_global_id(0)]); }",
    )
    parts = [cl.Program(queue.context, source).compile() for source in sources]
    program = cl.link_program(queue.context, parts)  # type: ignore[no-untyped-call]
    yield from tripled(queue, program, 16)


def load_spirv(queue: cl.CommandQueue, kernels: Kernels, bits: int) -> Comparisons:
    void, word, pointer, signature, three, function, argument, label, value, product, bound = range(1, 12)
    instructions = (
        (17, 4),  # OpCapability Addresses
        (17, 6),  # OpCapability Kernel
        (14, bits // 32, 2),  # OpMemoryModel Physical32 or Physical64, OpenCL
        (15, 6, function, *struct.unpack("2I", b"triple\0\0")),  # OpEntryPoint Kernel
        (19, void),  # OpTypeVoid
        (21, word, 32, 0),  # OpTypeInt
        (32, pointer, 5, word),  # OpTypePointer CrossWorkgroup
        (33, signature, void, pointer),  # OpTypeFunction
        (43, word, three, 3),  # OpConstant
        (54, void, function, 0, signature),  # OpFunction
        (55, pointer, argument),  # OpFunctionParameter
        (248, label),  # OpLabel
        (61, word, value, argument),  # OpLoad
        (132, word, product, value, three),  # OpIMul
        (62, argument, product),  # OpStore
        (253,),  # OpReturn
        (56,),  # OpFunctionEnd
    )
    words = [0x07230203, 0x10000, 0, bound, 0]
    for code, *operands in instructions:
        words += [len(operands) + 1 << 16 | code, *operands]
    yield from tripled(queue, cl.Program(queue.context, struct.pack(f"{len(words)}I", *words)).build(), 1)
