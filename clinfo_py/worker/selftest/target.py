"""What the device under test advertises, and the random numbers of a run."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...properties.query import opencl_version, strings
from ...report import Device
from .scalars import DOUBLE, FLOAT, HALF, STORED_HALF, WIDTHS, Scalar

API_VERSIONS = ((1, 1), (1, 2), (2, 0), (2, 1), (3, 0))
FP_CONFIGS = {
    HALF: "CL_DEVICE_HALF_FP_CONFIG",
    FLOAT: "CL_DEVICE_SINGLE_FP_CONFIG",
    DOUBLE: "CL_DEVICE_DOUBLE_FP_CONFIG",
}


@dataclass(frozen=True)
class Target:
    """`device` holds every property of the table. A case may allocate up to `free_memory`."""

    device: Device
    seed: int = 0
    free_memory: int = 0
    platform_version: str = ""

    def random(self, name: str) -> np.random.Generator:
        """Return a generator that depends only on the seed and `name`, so one case never shifts another."""
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])

    def flags(self, name: str) -> list[str]:
        """Return a property that is a list of names, such as CL_DEVICE_SVM_CAPABILITIES."""
        return list(strings(self.device.properties, name))

    @property
    def is_embedded_profile(self) -> bool:
        return self.device.text("CL_DEVICE_PROFILE") == "EMBEDDED_PROFILE"

    @property
    def api_version(self) -> tuple[int, int]:
        """The newest version of OpenCL that both the device and its platform have."""
        texts = (self.device.text("CL_DEVICE_VERSION"), self.platform_version)
        return min(filter(None, map(opencl_version, texts)), default=(1, 0))

    @cached_property
    def language_versions(self) -> list[tuple[int, int]]:
        """The versions of OpenCL C that the device names, oldest first."""
        texts = [
            self.device.text("CL_DEVICE_OPENCL_C_VERSION"),
            *self.flags("CL_DEVICE_OPENCL_C_ALL_VERSIONS"),
        ]
        found = (re.match(r"OpenCL C (\d)\.(\d)", text) for text in texts)
        return sorted({(int(each[1]), int(each[2])) for each in found if each})

    @cached_property
    def advertised(self) -> frozenset[str]:
        """The names that a case may need: extensions, OpenCL C features, `Device.features`, "int64",
        "3D images", and versions of the API such as "OpenCL 1.2".
        """
        names = {*self.device.features, *self.flags("CL_DEVICE_EXTENSIONS")}
        names |= {feature.partition(" ")[0] for feature in self.flags("CL_DEVICE_OPENCL_C_FEATURES")}
        if not self.is_embedded_profile or names & {"cles_khr_int64", "__opencl_c_int64"}:
            names.add("int64")
        if not self.is_embedded_profile or self.device.integer("CL_DEVICE_IMAGE3D_MAX_WIDTH"):
            names.add("3D images")
        names |= {"OpenCL {}.{}".format(*version) for version in API_VERSIONS if version <= self.api_version}
        return frozenset(names)

    def has_language(self, version: tuple[int, int]) -> bool:
        """Return whether the device compiles this version of OpenCL C, or a later one."""
        return max(self.language_versions, default=(1, 0)) >= version

    def language_option(self, version: tuple[int, int]) -> str:
        """Return the build option that gives this version or a later one. None is needed before 2.0."""
        later = [each for each in self.language_versions if each >= version >= (2, 0)]
        return "-cl-std=CL{}.{}".format(*later[0]) if later else ""

    @property
    def widths(self) -> tuple[int, ...]:
        """The widths of its vectors, with 1 for a scalar. Vectors of three came with OpenCL C 1.1."""
        return tuple(width for width in WIDTHS if width != 3 or self.has_language((1, 1)))

    def rounds_toward_zero(self, scalar: Scalar) -> bool:
        """Return whether that is a type's default. Some drivers name no mode, and round to nearest."""
        return self.has_fp(scalar, "CL_FP_ROUND_TO_ZERO") and not self.has_fp(
            scalar, "CL_FP_ROUND_TO_NEAREST"
        )

    def may_flush(self, scalar: Scalar) -> bool:
        """Return whether subnormal numbers of a type may be taken for zero."""
        if scalar is STORED_HALF:
            return self.is_embedded_profile
        return scalar.is_float and not self.has_fp(scalar, "CL_FP_DENORM")

    def has_fp(self, scalar: Scalar, capability: str) -> bool:
        """Return whether a floating-point type has a capability such as CL_FP_DENORM."""
        return capability in self.flags(FP_CONFIGS[scalar])
