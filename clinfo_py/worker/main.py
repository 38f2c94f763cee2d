"""Reads requests, and runs each task in a thread of its own."""

import contextlib
import ctypes
import operator
import sys
import threading
from collections.abc import Callable
from functools import reduce
from types import GenericAlias
from typing import Any

import msgspec

from .. import protocol
from ..host import files
from ..protocol import Failure, Reply
from . import channel, contexts, drivers, health, opencl, queries
from .failures import TaskError


def _on_workbench(module: str, function: str) -> Callable[[Any], object]:
    def handle(task: protocol.DeviceTask[Any]) -> object:
        channel.step("importing pyopencl", own=True)
        run = opencl.heavy_import(".workbench").run_on_workbench
        return run(getattr(opencl.heavy_import(module), function), task)

    return handle


HANDLERS: dict[type, Callable[[Any], object]] = {
    protocol.FindLoader: drivers.find_loader,
    protocol.LoadDrivers: drivers.load_drivers,
    protocol.ExamineLibrary: drivers.examine_library,
    protocol.ListDevices: drivers.list_devices,
    protocol.AskProperties: queries.ask_properties,
    protocol.ReadHealth: health.read_health,
    protocol.Validate: contexts.validate,
    protocol.Release: contexts.release,
    protocol.ListImageFormats: contexts.list_image_formats,
    protocol.TryBuffer: _on_workbench(".trials", "try_buffer"),
    protocol.TryKernel: _on_workbench(".trials", "try_kernel"),
    protocol.TrySharing: _on_workbench(".sharing", "try_sharing"),
    protocol.TryMemory: _on_workbench(".memory_test", "try_memory"),
    protocol.Measure: _on_workbench(".measuring", "measure"),
    protocol.ReadHealthUnderLoad: _on_workbench(".measuring", "read_health_under_load"),
}


def main(loader: str, preload: str, lifeline: str) -> None:
    requests = channel.connect(int(lifeline))
    opencl.open_loader(loader)
    modules = {"pynvml": files.exists(files.at("/dev/nvidiactl")), ".measuring": preload}
    if wanted := [name for name, is_wanted in modules.items() if is_wanted]:
        threading.Thread(target=_preload, args=wanted, daemon=True).start()
    any_task = reduce(operator.or_, [protocol.Leave, *HANDLERS])
    decoder = msgspec.json.Decoder(GenericAlias(tuple, (int, any_task)))
    for line in requests:
        call, task = decoder.decode(line)
        if isinstance(task, protocol.Leave):
            _leave(call)
        threading.Thread(target=_serve, args=(call, task), daemon=True).start()
    channel.abandon()


def _preload(*modules: str) -> None:
    """Import while the drivers load. A task that needs a broken module fails likewise, and reports it."""
    for name in modules:
        with contextlib.suppress(ImportError):
            opencl.heavy_import(name)


def _serve(call: int, task: protocol.Task[Any]) -> None:
    channel.begin(call)
    try:
        reply = Reply(call, msgspec.Raw(msgspec.json.encode(HANDLERS[type(task)](task))))
    except TaskError as error:
        reply = Reply(call, failure=error.failure)
    except Exception as error:
        import traceback

        lines = ascii(traceback.format_exc())[1:-1].split("\\n")
        reply = Reply(call, failure=Failure("internal", ascii(error), tuple(lines)))
    channel.send(reply)


def _leave(call: int) -> None:
    """Run the drivers' exit handlers, as every application does, but not Python's slow teardown."""
    with opencl.importing:
        channel.send(protocol.Step(call, "exit"))
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).exit(0)
