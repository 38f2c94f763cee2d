"""Passes a buffer from OpenGL to OpenCL and back."""

import ctypes
from ctypes import byref, c_void_p
from typing import Any, cast

import numpy as np
import pyopencl as cl

from ...protocol import RunTrial
from ...report import Trial
from ...systems import system
from ...units import KIB
from ..channel import importing, step
from ..drivers import opencl
from ..drivers.contexts import Context
from ..runtime.damage import damage_on_host
from ..runtime.patterns import Pattern
from ..runtime.session import Session

SIZE = 64 * KIB


def try_sharing(session: Session, task: RunTrial) -> Trial:
    with importing("moderngl"):
        import moderngl

    reasons = []
    for backend in system.gl_backends:
        step("creating an OpenGL context")
        settings: dict[str, Any] = {"backend": backend.name} if backend.name else {}
        try:
            gl = moderngl.create_context(standalone=True, **settings)
        # moderngl raises nothing more specific.
        except Exception as error:
            reasons.append(str(error))
            continue
        try:
            properties = [
                each
                for name, calls in backend.getters.items()
                for each in (name, _handle(backend.library, calls))
            ]
            _pass_buffer(gl, Context(task.device, properties))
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
    session, pattern = Session(context), Pattern.random()
    gl_buffer = gl.buffer(pattern.words(0, SIZE).tobytes())
    gl.finish()
    handle = opencl.create("clCreateFromGLBuffer", context.handle, cl.mem_flags.READ_WRITE, gl_buffer.glo)
    shared = cast(cl.Buffer, cl.Buffer.from_int_ptr(handle, retain=False))
    objects = (session.queue.int_ptr, 1, byref(c_void_p(handle)), 0, None, None)
    opencl.call("clEnqueueAcquireGLObjects", *objects)
    damage_on_host(session.buffers.read(shared), pattern).raise_if_any(SIZE)
    session.buffers.write(shared, pattern.inverse().words(0, SIZE))
    opencl.call("clEnqueueReleaseGLObjects", *objects)
    session.finish()
    damage_on_host(np.frombuffer(gl_buffer.read(), np.uint32), pattern.inverse()).raise_if_any(SIZE)
    del shared, session
    context.close()
