"""The self-test's expected values, against sources that share nothing with them."""

import ast
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinfo_py import Device, load
from clinfo_py.defaults import GROUPS
from clinfo_py.worker.selftest.case import Case, HostCase, KernelCase
from clinfo_py.worker.selftest.cases.conversions import rounded
from clinfo_py.worker.selftest.cases.math.elementwise import TypedFunction
from clinfo_py.worker.selftest.cases.math.functions import FUNCTIONS
from clinfo_py.worker.selftest.expressions import ExpressionCase
from clinfo_py.worker.selftest.groups import list_cases
from clinfo_py.worker.selftest.judging import judge_forms
from clinfo_py.worker.selftest.reproducers import Reproducer
from clinfo_py.worker.selftest.scalars import DOUBLE, FLOAT, HALF
from clinfo_py.worker.selftest.target import FP_CONFIGS, Target

IEEE = ["CL_FP_DENORM", "CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST"]
INF, NAN = math.inf, math.nan


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def target(capabilities=IEEE, profile="FULL_PROFILE"):
    properties = dict.fromkeys(FP_CONFIGS.values(), capabilities) | {
        "CL_DEVICE_PROFILE": profile,
        "CL_DEVICE_OPENCL_C_VERSION": "OpenCL C 1.2",
        "CL_DEVICE_EXTENSIONS": ["cl_khr_fp16", "cl_khr_fp64"],
    }
    return Target(Device("0:0", 0, "device", properties=properties))


def accepts(title, operands, found, scalar=FLOAT, **device):
    typed = TypedFunction(target(**device), next(each for each in FUNCTIONS if each.title == title), scalar)
    columns = [np.array([value], each.dtype) for value, each in zip(operands, typed.types, strict=True)]
    (form,) = typed.forms(columns, [1])
    return bool(form.expected.accepts(np.array([found], form.result.dtype))[0])


def steps_from(value, steps, scalar=FLOAT):
    return (np.array([value], scalar.dtype).view(scalar.signed.dtype) + steps).view(scalar.dtype)[0]


@pytest.mark.parametrize(("scalar", "limit"), [(HALF, 2), (FLOAT, 3), (DOUBLE, 3)])
def test_an_error_passes_up_to_the_limit_and_no_further(scalar, limit):
    assert accepts("log2(a)", [8], steps_from(3, limit, scalar), scalar)
    assert not accepts("log2(a)", [8], steps_from(3, limit + 1, scalar), scalar)


def test_the_limit_counts_from_the_true_result_even_in_double():
    # The double nearest to e is a third of an ulp too small.
    assert accepts("exp(a)", [1], steps_from(math.e, 3, DOUBLE), DOUBLE)
    assert not accepts("exp(a)", [1], steps_from(math.e, -3, DOUBLE), DOUBLE)


def test_the_embedded_profile_has_its_own_limits():
    assert accepts("log2(a)", [8], steps_from(3, 4), profile="EMBEDDED_PROFILE")


@pytest.mark.parametrize(
    ("title", "operands", "right", "wrong"),
    [
        ("sin(a)", [-0.0], -0.0, 0.0),
        ("cos(a)", [0], 1, steps_from(1, -1)),
        ("sinpi(a)", [-3], -0.0, 0.0),
        ("cospi(a)", [1.5], 0.0, -0.0),
        ("tanpi(a)", [3], -0.0, 0.0),
        ("tanpi(a)", [1.5], -INF, INF),
        ("ceil(a)", [-0.5], -0.0, 0.0),
        ("round(a)", [2.5], 3, 2),
        ("pown(a, b)", [-0.0, -3], -INF, INF),
        ("pown(a, b)", [NAN, 0], 1, NAN),
        ("powr(a, b)", [1, INF], NAN, 1),
        ("rootn(a, b)", [-0.0, 2], 0.0, -0.0),
        ("fract(a, &e)", [-1e-30], steps_from(1, -1), 1),
        ("fmax(a, b)", [NAN, 2], 2, NAN),
        ("e of remquo(a, b, &e)", [-1000, 3], -77, 77),
        ("exp(a)", [100], INF, 3e38),
    ],
)
def test_the_specifications_edge_cases_allow_one_result(title, operands, right, wrong):
    assert (accepts(title, operands, right), accepts(title, operands, wrong)) == (True, False)


@pytest.mark.parametrize(
    ("title", "operands", "found"),
    [
        ("fmax(a, b)", [0.0, -0.0], -0.0),
        ("exp(a)", [-1e38], 1e-45),
        ("ilogb(a)", [0], 12345),
        ("lgamma(a)", [3], 0.7),
        ("native_sin(a)", [1], 0.8),
        ("mad(a, b, c)", [1 + 2**-12, 1 + 2**-12, -1], 2**-11),
        ("mad(a, b, c)", [1 + 2**-12, 1 + 2**-12, -1], 2**-11 + 2**-24),
    ],
)
def test_what_the_specification_leaves_open_decides_nothing(title, operands, found):
    assert accepts(title, operands, found)


@pytest.mark.parametrize(
    ("title", "operands", "found"),
    [
        ("a * b", [1e-20, 1e-20], -0.0),
        ("log(a)", [1e-40], -INF),
        ("a / b", [1, 1e-38], -INF),
        ("a == b", [1e-40, 0], 1),
    ],
)
def test_subnormal_numbers_may_be_flushed_only_where_they_are_not_advertised(title, operands, found):
    assert (accepts(title, operands, found, capabilities=IEEE[1:]), accepts(title, operands, found)) == (
        True,
        False,
    )


def test_a_device_without_rounding_to_nearest_may_round_toward_zero():
    operands, truncated = [1, 0.75 * 2**-23], 1
    assert accepts("a + b", operands, truncated, capabilities=IEEE[:2])
    assert not accepts("a + b", operands, truncated)


@pytest.mark.parametrize(
    ("title", "operands", "found"),
    [
        ("fdim(a, b)", [1, -0.75 * 2**-23], 1),
        ("fract(a, &e)", [-1.25 * 2**-24], steps_from(1, -2)),
        ("a * b", [-1, 0], 0.0),
    ],
)
def test_only_the_embedded_profile_may_truncate_and_lose_the_sign_of_zero(title, operands, found):
    assert accepts(title, operands, found, capabilities=["CL_FP_ROUND_TO_ZERO"], profile="EMBEDDED_PROFILE")
    assert not accepts(title, operands, found)


@pytest.mark.parametrize(
    "name", ["native_sin(a) on float", "mad(a, b, c) on half", "smoothstep(a, b, c) on double"]
)
def test_a_function_without_a_limit_may_be_far_off_but_must_be_computed(name):
    (case,) = (each for each in list_cases(target(), "math", exhaustive=False) if each.name == name)
    form = next(iter(case.forms()))
    truth = form.expected.values
    assert judge_forms(case, [form], [truth * 2]).failure is None
    for word in (0, 0xDEADBEEF):
        unwritten = np.full(truth.nbytes // 4, word, np.uint32).view(truth.dtype)
        assert judge_forms(case, [form], [unwritten]).failure.kind == "wrong-result"


def scalar_form(device, name):
    (case,) = (each for each in list_cases(device, "conversions", exhaustive=False) if each.name == name)
    return next(iter(case.forms()))


def test_a_driver_that_names_no_rounding_mode_is_taken_to_round_to_nearest():
    form = scalar_form(target([]), "convert_half(float)")
    assert form.expected.accepts(form.operands[0].values.astype(np.float16)).all()


@pytest.mark.parametrize(("profile", "passes"), [("EMBEDDED_PROFILE", True), ("FULL_PROFILE", False)])
def test_only_the_embedded_profile_may_flush_stored_halves(profile, passes):
    form = scalar_form(target(profile=profile), "vstore_half(float)")
    halves = form.operands[0].values.astype(np.float16)
    assert form.expected.accepts(halves * ~(abs(halves) < np.finfo(np.float16).tiny)).all() == passes


def test_an_embedded_device_need_not_have_3d_images():
    for profile, has_them in (("EMBEDDED_PROFILE", False), ("FULL_PROFILE", True)):
        properties = {"CL_DEVICE_PROFILE": profile, "CL_DEVICE_VERSION": "OpenCL 1.2"}
        device = Target(Device("0:0", 0, "device", properties=properties, features=("images",)))
        names = {
            each.name for each in list_cases(device, "memory", exhaustive=False) if isinstance(each, Case)
        }
        assert "a kernel reading an image2d_t" in names
        assert ("a kernel reading an image3d_t" in names) == has_them


NUMPY = {"acos": np.arccos, "atanh": np.arctanh, "cbrt": np.cbrt, "expm1": np.expm1, "rint": np.rint}
NUMPY |= {"atan2": np.arctan2, "fmod": np.fmod, "hypot": np.hypot, "pow": np.power, "tan": np.tan}


@pytest.mark.parametrize("name", NUMPY)
@pytest.mark.parametrize("scalar", [HALF, FLOAT])
def test_numpy_in_double_passes_on_all_inputs(name, scalar):
    typed = TypedFunction(
        target(), next(each for each in FUNCTIONS if each.code.startswith(f"{name}(")), scalar
    )
    columns = typed.inputs()
    (form,) = typed.forms(columns, [1])
    assert form.expected.accepts(
        NUMPY[name](*(each.astype(float) for each in columns)).astype(scalar.dtype)
    ).all()


@given(st.integers(0, 39), st.integers(1 << 23, (1 << 24) - 1), st.integers(-1, 1), st.sampled_from([1, -1]))
def test_a_long_near_a_tie_is_rounded_once(shift, mantissa, step, sign):
    number = sign * ((mantissa << shift) + (1 << shift >> 1) + step)
    down, up, nearest, inward = (
        Fraction(rounded(np.array([number]), FLOAT, mode).item()) for mode in ("_rtn", "_rtp", "_rte", "_rtz")
    )
    assert down <= number <= up
    assert up == down or float(np.nextafter(np.float32(down), np.float32(INF))) == up
    assert abs(nearest - number) == min(number - down, up - number)
    assert inward == min(down, up, key=abs)


@pytest.mark.parametrize("group", GROUPS)
def test_names_are_unique_and_every_case_can_be_written_as_a_script(saved_check, group):
    device = load(saved_check).devices[0]
    cases = list_cases(Target(device, free_memory=1 << 20), group, exhaustive=True)
    assert len({case.name for case in cases}) == len(cases)
    for case in (each for each in cases if isinstance(each, KernelCase | HostCase)):
        script = ast.parse(Reproducer(device, "").of_case(case, [case]))
        assert not any(
            "clinfo_py" in ast.unparse(each) for each in script.body if isinstance(each, ast.ImportFrom)
        )


@pytest.mark.parametrize("group", ["integers", "conversions", "math"])
def test_the_barest_device_still_has_inputs_for_its_cases(group):
    cases = list_cases(target(["CL_FP_ROUND_TO_ZERO"], "EMBEDDED_PROFILE"), group, exhaustive=False)
    assert not any("long" in case.name for case in cases if isinstance(case, Case))
    assert all(next(iter(case.forms())).items for case in cases[::7] if isinstance(case, ExpressionCase))
