"""What the device under test advertises, and the random numbers of a run."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...properties.query import strings
from ...report import Device


@dataclass(frozen=True)
class Target:
    """`device` holds every property of the table."""

    device: Device
    seed: int = 0

    def random(self, name: str) -> np.random.Generator:
        """Return a generator that depends only on the seed and `name`, so one case never shifts another."""
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])

    def flags(self, name: str) -> list[str]:
        """Return a property that is a list of names, such as CL_DEVICE_SVM_CAPABILITIES."""
        return list(strings(self.device.properties, name))

    @property
    def is_embedded_profile(self) -> bool:
        return self.device.text("CL_DEVICE_PROFILE") == "EMBEDDED_PROFILE"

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
        """The names that a case may need: extensions, OpenCL C features, `Device.features` and "int64"."""
        names = {*self.device.features, *self.flags("CL_DEVICE_EXTENSIONS")}
        names |= {feature.partition(" ")[0] for feature in self.flags("CL_DEVICE_OPENCL_C_FEATURES")}
        if not self.is_embedded_profile or names & {"cles_khr_int64", "__opencl_c_int64"}:
            names.add("int64")
        return frozenset(names)
