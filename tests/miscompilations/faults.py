"""The faults, by the group that must catch them. Each still builds, and is right for most inputs."""

import re
from functools import partial
from typing import NamedTuple

from .. import icd
from ..machine import EXTENSIONS, MAX_ALLOCATION

MAX_WORK_GROUP_SIZE, MAX_WORK_ITEM_SIZES = 0x1004, 0x1005
PROPERTIES = {
    EXTENSIONS: icd.text(f"{icd.replies.EXTENSIONS} cl_khr_int64_base_atomics cl_khr_int64_extended_atomics"),
    MAX_ALLOCATION: icd.ulong(64 << 20),
    MAX_WORK_GROUP_SIZE: icd.size(1024),
    MAX_WORK_ITEM_SIZES: icd.size(1024, 1024, 64),
}


class Fault(NamedTuple):
    name: str
    settings: tuple[str, ...]
    shows_as: str = "wrong-result"


def driver(name, *settings):
    return Fault(name, settings)


def substitution(name, pattern, replacement):
    return driver(name, f"substitute {pattern} => {replacement}")


def macro(name, definition):
    """Return a fault that replaces every call of a builtin. The definition may call the real one."""
    builtin = re.match(r"\w+", definition)[0]
    return _renamed(name, builtin, f"#define wrong_{definition}")


def overload(name, signature, body, *, is_widespread=False):
    """Return a fault that replaces one overload of a builtin. The body may call the real one.

    A widespread builtin is replaced only after its operand's type in the same block. Most programs then stay
    as they are, and need not be compiled again.
    """
    result, builtin, parameters = re.fullmatch(r"(\w+) (\w+)\((.*)\)", signature).groups()
    typed = [re.fullmatch(r"(.*?) ?(\w+)", each).groups() for each in parameters.split(", ")]
    names = ", ".join(parameter for _, parameter in typed)

    def by_type(kind, parameter, then, otherwise):
        # A pointer matches whether or not the call has made it volatile.
        choices = "".join(f"{each}: {then}, " for each in sorted({kind, kind.removeprefix("volatile ")}))
        return f"_Generic(({parameter}), {choices}default: {otherwise})"

    matches = " && ".join(by_type(kind, parameter, 1, 0) for kind, parameter in typed)
    # Both branches must compile, so an argument of another type gives way to a zero.
    arguments = ", ".join(by_type(kind, parameter, parameter, f"({kind})0") for kind, parameter in typed)
    function = f"{result} faulty({parameters}) {{ {body if ';' in body else f'return {body};'} }}"
    choice = f"__builtin_choose_expr({matches}, faulty({arguments}), {builtin}({names}))"
    before = f"\\b{typed[0][0]}\\b([^{{}}]|\n)*" if is_widespread else ""
    return _renamed(name, builtin, f"{function}\n#define wrong_{builtin}({names}) {choice}", before)


def _renamed(name, builtin, prelude, before=""):
    renaming = rf"substitute ({before})\b{builtin}\b => \1wrong_{builtin}"
    return driver(name, renaming, f"prelude wrong_{builtin} => {prelude}")


in_expression = partial(overload, is_widespread=True)

INTEGERS = (
    in_expression(
        "rotate on ushort is done in 32 bits", "ushort rotate(ushort a, ushort b)", "rotate((uint)a, b & 15u)"
    ),
    in_expression("clz of a ulong 0 is 63", "ulong clz(ulong a)", "clz(a | 1)"),
    in_expression(
        "mul_hi on long2 is unsigned",
        "long2 mul_hi(long2 a, long2 b)",
        "as_long2(mul_hi(as_ulong2(a), as_ulong2(b)))",
    ),
    in_expression(
        "add_sat on int3 wraps in its last lane",
        "int3 add_sat(int3 a, int3 b)",
        "(int3)(add_sat(a.xy, b.xy), as_int(as_uint(a.z) + as_uint(b.z)))",
    ),
    in_expression("hadd on uint loses the carry", "uint hadd(uint a, uint b)", "(a + b) >> 1"),
    in_expression("popcount on char counts the extended sign", "char popcount(char a)", "popcount((int)a)"),
    in_expression(
        "mad_sat on short8 saturates the product first",
        "short8 mad_sat(short8 a, short8 b, short8 c)",
        "add_sat(mad_sat(a, b, (short8)0), c)",
    ),
    in_expression(
        "select on int8 tests for zero, not the top bit",
        "int8 select(int8 a, int8 b, int8 c)",
        "select(a, b, c != 0)",
    ),
    in_expression(
        "shuffle on uint4 clamps its mask",
        "uint4 shuffle(uint4 a, uint4 mask)",
        "shuffle(a, min(mask, 3u))",
    ),
)
CONVERSIONS = (
    in_expression(
        "a NaN saturates to INT_MIN",
        "int convert_int_sat(float a)",
        "isnan(a) ? INT_MIN : convert_int_sat(a)",
    ),
    in_expression(
        "halves round away from zero in float4", "int4 convert_int4_rte(float4 a)", "convert_int4(round(a))"
    ),
    in_expression(
        "ulong is rounded twice on its way to float",
        "float convert_float(ulong a)",
        "volatile double wide = a; return wide;",
    ),
    in_expression("int to float ignores rtz", "float convert_float_rtz(int a)", "convert_float(a)"),
    in_expression(
        "ushort16 saturates to uchar as if signed",
        "uchar16 convert_uchar16_sat(ushort16 a)",
        "convert_uchar16_sat(as_short16(a))",
    ),
    in_expression(
        "uint2 becomes double2 as if signed",
        "double2 convert_double2(uint2 a)",
        "convert_double2(as_int2(a))",
    ),
    macro("vstore_half rounds toward zero", "vstore_half(...) vstore_half_rtz(__VA_ARGS__)"),
    macro(
        "vload_half flushes denormals",
        "vload_half(...) ({ float f = vload_half(__VA_ARGS__);"
        " fabs(f) < 0x1p-14f ? copysign(0.0f, f) : f; })",
    ),
)
MATH = (
    in_expression(
        "exp2 on float4 is 8 ulp too large",
        "float4 exp2(float4 a)",
        "float4 y = exp2(a); return select(y, as_float4(as_int4(y) + 8), isnormal(y) & isnormal(2 * y));",
    ),
    in_expression(
        "log on double is 8 ulp off just above 1",
        "double log(double a)",
        "a > 1 && a < 2 ? as_double(as_long(log(a)) + 8) : log(a)",
    ),
    in_expression("fmin on float8 returns a NaN operand", "float8 fmin(float8 a, float8 b)", "a < b ? a : b"),
    in_expression(
        "round on float adds a half and truncates", "float round(float a)", "trunc(a + copysign(0.5f, a))"
    ),
    in_expression(
        "fma on float rounds its product",
        "float fma(float a, float b, float c)",
        "volatile float p = a * b; return p + c;",
    ),
    in_expression("sqrt of -0 is +0", "float sqrt(float a)", "a == 0 ? 0 : sqrt(a)"),
    in_expression(
        "hypot on float2 overflows early",
        "float2 hypot(float2 a, float2 b)",
        "select(hypot(a, b), (float2)INFINITY, isinf(a * a))",
    ),
    in_expression(
        "expm1 on double subtracts 1 from exp", "double expm1(double a)", "a == 0 ? a : exp(a) - 1"
    ),
    in_expression(
        "cross has one sign wrong", "float4 cross(float4 a, float4 b)", "cross(a, b) * (float4)(1, -1, 1, 1)"
    ),
)
GROUPS = (
    macro("a barrier is only a fence", "barrier(flags) mem_fence(flags)"),
    macro(
        "a barrier for global memory is dropped",
        "barrier(flags) ((flags) & CLK_LOCAL_MEM_FENCE ? barrier(flags) : (void)0)",
    ),
    driver("the offset of the third dimension is ignored", "mishandle third-offset"),
    macro("group ids have 16 bits", "get_group_id(d) (get_group_id(d) & 0xffff)"),
    macro(
        "an unused dimension has size 0", "get_local_size(d) ((d) < get_work_dim() ? get_local_size(d) : 0)"
    ),
    macro(
        "an asynchronous copy leaves out an odd last element",
        "async_work_group_copy(to, from, count, event) async_work_group_copy(to, from, (count) & ~1, event)",
    ),
    macro(
        "a strided copy of bytes ignores its stride",
        "async_work_group_strided_copy(to, from, count, stride, event)"
        " async_work_group_strided_copy(to, from, count, sizeof *(to) == 1 ? 1 : stride, event)",
    ),
)
ATOMICS = (
    overload(
        "atomic_add returns the new value",
        "int atomic_add(volatile global int *p, int x)",
        "atomic_add(p, x) + x",
    ),
    overload(
        "atomic_max on local uint is signed",
        "uint atomic_max(volatile local uint *p, uint x)",
        "atomic_max((volatile local int *)p, (int)x)",
    ),
    overload(
        "atomic_cmpxchg always reports success",
        "uint atomic_cmpxchg(volatile local uint *p, uint old, uint x)",
        "atomic_cmpxchg(p, old, x); return old;",
    ),
    overload(
        "atom_inc on ulong does not carry into the high word",
        "ulong atom_inc(volatile global ulong *p)",
        "(*p & ~0xfffffffful) | atomic_inc((volatile global uint *)p)",
    ),
    overload(
        "atom_cmpxchg on long compares only the low word",
        "long atom_cmpxchg(volatile global long *p, long old, long x)",
        "long seen = *p; return atom_cmpxchg(p, (int)seen == (int)old ? seen : old, x);",
    ),
    overload("atomic_dec stops at 0", "uint atomic_dec(volatile local uint *p)", "*p ? atomic_dec(p) : 0"),
    overload(
        "atomic_xchg on float converts through int",
        "float atomic_xchg(volatile global float *p, float x)",
        "atomic_xchg(p, (float)convert_int_sat(x))",
    ),
)
MEMORY = (
    driver("a sub-buffer starts at a page", "mishandle sub-buffer"),
    driver("a rectangle ignores the host's slice pitch", "mishandle rectangle"),
    driver("a fill repeats only 16 bytes", "mishandle long-pattern"),
    driver("a map starts at an aligned offset", "mishandle map-offset"),
    driver("a host pointer is copied, not used", "mishandle host-pointer"),
    driver("an image copy starts at the first layer", "mishandle image-layer"),
    driver("a mirrored sampler repeats", "mishandle mirrored-sampler"),
    driver("commands do not wait for user events", "mishandle user-event"),
    macro(
        "write_imageui does not saturate",
        "write_imageui(image, at, colour) write_imageui(image, at,"
        " get_image_channel_data_type(image) == CLK_UNSIGNED_INT8 ? (colour) & 255u : (colour))",
    ),
    substitution("structures are packed", r"\bstruct \{", "struct __attribute__((packed)) {"),
)
CLAIMS = (
    Fault("half of the largest allocation is refused", (f"allocation-limit {32 << 20}",), "error"),
    Fault("the largest allocation fails at its first use", (f"lazy-allocation-limit {48 << 20}",), "error"),
    driver("addresses wrap at 32 MiB", f"alias {32 << 20} 4096"),
    macro("local ids have 9 bits", "get_local_id(d) (get_local_id(d) & 511)"),
    substitution("doubles are computed as floats", r"\(double\)(\w+) \+ (\w+)", r"(float)\1 + (float)\2"),
    driver("-cl-std=CL1.2 gives another version", "rewrite -cl-std=CL1.2 => -cl-std=CL3.0"),
)
PROGRAMS = (
    driver(
        "a loop ends after 65,535 rounds",
        "prelude for ( => #define for(...) for (uint rounds_ = 0, once_ = 1; once_; once_ = 0)"
        " for (__VA_ARGS__) if (++rounds_ > 65535) break; else",
    ),
    substitution("continue leaves the loop", r"\bcontinue;", "break;"),
    substitution("a switch never falls through", r"\b(case [0-9]+:)", r"break; \1"),
    substitution(
        "all work-items run what is meant for the first", r"\((id|get_local_id\(0\)) == 0u?\)", "(1)"
    ),
    substitution("a * (b + c) becomes a * b + c", r"\* \(([a-z]+) \+ ([a-z]+)\)", r"* \1 + \2"),
    substitution("a barrier at the end of a loop is dropped", "barrier\\(\\w+\\);\n *\\}", "}"),
    substitution("char is unsigned", r"\bchar\b", "uchar"),
    substitution(
        "a shift in place of a vector takes its count from the first lane",
        r"^( *v[0-9]+ (<<|>>)=) (.*);",
        r"\1 (\3).s0;",
    ),
    overload(
        "fma loses the sign of its first operand",
        "double fma(double a, double b, double c)",
        "fma(fabs(a), b, c)",
    ),
    overload(
        "rotate on uint is done in 16 bits",
        "uint rotate(uint a, uint b)",
        "as_uint(rotate(as_ushort2(a), (ushort2)(b)))",
    ),
)

FAULTS = {
    "integers": INTEGERS,
    "conversions": CONVERSIONS,
    "math": MATH,
    "groups": GROUPS,
    "atomics": ATOMICS,
    "memory": MEMORY,
    "claims": CLAIMS,
    "programs": PROGRAMS,
}
