"""macOS. It has one OpenCL framework and no ICD loader, so no driver is registered."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

assert sys.platform == "darwin"

from .interface import GlBackend
from .posix import Posix

if TYPE_CHECKING:
    from ..report import Driver, Host, Loader


APPLE_SHARE_GROUP = 0x10000000


class MacOS(Posix):
    loader_name = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
    gl_backends = (
        GlBackend(
            None,
            "/System/Library/Frameworks/OpenGL.framework/OpenGL",
            {APPLE_SHARE_GROUP: ("CGLGetCurrentContext", "CGLGetShareGroup")},
        ),
    )

    def registered_drivers(self, loader: Loader) -> list[Driver]:
        return []

    def describe_host(self) -> Host:
        return self.common_facts("macos")
