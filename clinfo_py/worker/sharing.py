"""Passing a buffer from OpenGL to OpenCL and back."""

import ctypes
import sys
from ctypes import byref, c_void_p
from typing import Any, cast

import numpy as np
import pyopencl as cl

from ..protocol import TrySharing
from ..report import Trial
from ..units import KIB
from . import contents, opencl
from .channel import step
from .contexts import Context
from .patterns import Pattern
from .workbench import Workbench

SIZE = 64 * KIB
GL_CONTEXT, EGL_DISPLAY, GLX_DISPLAY, WGL_HDC, APPLE_SHARE_GROUP = 0x2008, 0x2009, 0x200A, 0x200B, 0x10000000

# By moderngl's backend: the library, and for each context property the calls that give its value.
BACKENDS: dict[str | None, tuple[str, dict[int, tuple[str, ...]]]]
if sys.platform == "win32":
    BACKENDS = {None: ("opengl32", {GL_CONTEXT: ("wglGetCurrentContext",), WGL_HDC: ("wglGetCurrentDC",)})}
elif sys.platform == "darwin":
    FRAMEWORK = "/System/Library/Frameworks/OpenGL.framework/OpenGL"
    BACKENDS = {None: (FRAMEWORK, {APPLE_SHARE_GROUP: ("CGLGetCurrentContext", "CGLGetShareGroup")})}
else:
    BACKENDS = {
        None: ("libGL.so.1", {GL_CONTEXT: ("glXGetCurrentContext",), GLX_DISPLAY: ("glXGetCurrentDisplay",)}),
        "egl": (
            "libEGL.so.1",
            {GL_CONTEXT: ("eglGetCurrentContext",), EGL_DISPLAY: ("eglGetCurrentDisplay",)},
        ),
    }


def try_sharing(bench: Workbench, task: TrySharing) -> Trial:
    step("importing moderngl", own=True)
    import moderngl

    reasons = []
    for backend, (library, getters) in BACKENDS.items():
        step("creating an OpenGL context")
        settings: dict[str, Any] = {"backend": backend} if backend else {}
        try:
            gl = moderngl.create_context(standalone=True, **settings)
        # moderngl raises nothing more specific.
        except Exception as error:
            reasons.append(str(error))
            continue
        try:
            handles = [each for name, calls in getters.items() for each in (name, _handle(library, calls))]
            _pass_buffer(gl, Context(task.device, handles))
            return Trial("passed", f"a buffer went from {gl.info['GL_RENDERER']} to OpenCL and back")
        finally:
            gl.release()
    return Trial("failed", f"no OpenGL context: {'; '.join(reasons)}")


def _handle(library: str, calls: tuple[str, ...]) -> int:
    handle = 0
    for name in calls:
        handle = ctypes.CFUNCTYPE(c_void_p, c_void_p)((name, ctypes.CDLL(library)))(handle) or 0
    return handle


def _pass_buffer(gl: Any, context: Context) -> None:
    bench, pattern = Workbench(context), Pattern.random()
    gl_buffer = gl.buffer(pattern.words(0, SIZE).tobytes())
    gl.finish()
    handle = opencl.create("clCreateFromGLBuffer", context.handle, cl.mem_flags.READ_WRITE, gl_buffer.glo)
    shared = cast(cl.Buffer, cl.Buffer.from_int_ptr(handle, retain=False))
    objects = (bench.queue.int_ptr, 1, byref(c_void_p(handle)), 0, None, None)
    opencl.call("clEnqueueAcquireGLObjects", *objects)
    contents.damage_on_host(bench.read(shared), pattern).raise_if_any(SIZE)
    bench.write(shared, pattern.inverse().words(0, SIZE))
    opencl.call("clEnqueueReleaseGLObjects", *objects)
    bench.finish()
    contents.damage_on_host(np.frombuffer(gl_buffer.read(), np.uint32), pattern.inverse()).raise_if_any(SIZE)
    del shared, bench
    context.close()
