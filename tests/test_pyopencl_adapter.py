"""The private names of pyopencl that the adapter relies on. A release that changes one fails here first."""

from pathlib import Path

import clinfo_py

SCRIPT = """
import numpy as np, pyopencl as cl
from clinfo_py.worker import pyopencl_adapter as adapter

context = cl.create_some_context(interactive=False)
queue, found = cl.CommandQueue(context), np.array([0, 7, 7, 0], np.uint32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=found)
program = cl.Program(context, "kernel void twice(global uint *x) { x[get_global_id(0)] *= 2; }").build()
kernel = cl.Kernel(taken := adapter.program_from_handle(program.int_ptr), "twice")
kernel(queue, (4,), None, buffer)
cl.enqueue_copy(queue, found, buffer)
print(*found, hasattr(__import__("ctypes").CDLL(adapter.extension_path()), "clGetPlatformIDs"), flush=True)
__import__("os")._exit(0)
"""


def test_each_function_of_the_adapter_works(machine):
    machine.add_runtime()
    assert machine.execute("python", "-c", SCRIPT).stdout == "0 14 14 0 True\n"


def test_no_other_module_uses_a_private_name_of_pyopencl():
    sources = Path(clinfo_py.__file__).parent.glob("**/*.py")
    users = [
        path.name for path in sources if any(name in path.read_text() for name in ("cl._", "import _cl"))
    ]
    assert users == ["pyopencl_adapter.py"]
