"""A worker's entry point. It reads requests, and runs each task in a thread of its own."""

import contextlib
import operator
import threading
from collections.abc import Callable
from functools import reduce
from types import GenericAlias
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from . import protocol
from .host import files
from .protocol import Exited, Failure, Reply
from .report import Health, Trial
from .systems import system
from .worker import channel, health
from .worker.drivers import contexts, loading, opencl, queries
from .worker.failures import TaskError

if TYPE_CHECKING:
    from .worker.runtime.session import Session

# The number of no call, so that the command ignores the steps.
UNASKED = -1

Result = TypeVar("Result")
AnySessionTask = TypeVar("AnySessionTask", bound=protocol.SessionTask[Any])


def _import_tests() -> None:
    """Import pyopencl and the code that the tables of trials and benchmarks refer to."""
    from .worker import benchmarks, trials  # noqa: F401

    opencl.share_loader_with_pyopencl()


def _in_session(work: "Callable[[Session, AnySessionTask], Result]") -> Callable[[AnySessionTask], Result]:
    """Return a handler that runs `work` in the session of its task's device."""

    def handle(task: AnySessionTask) -> Result:
        with channel.importing("pyopencl"):
            _import_tests()
        from .worker.runtime.session import session_for

        with session_for(task) as session:
            return work(session, task)

    return handle


def _run_trial(session: "Session", task: protocol.RunTrial) -> Trial:
    from .catalogue.trials import TRIALS

    code = TRIALS[task.name].code
    assert code
    return code()(session, task)


def _measure(session: "Session", task: protocol.Measure | protocol.MeasureTogether) -> protocol.Measured:
    from .catalogue.benchmarks import BENCHMARKS
    from .worker.benchmarks.measuring import measure

    plan = task if isinstance(task, protocol.Measure) else task.plan
    row = BENCHMARKS[plan.test]
    return measure(
        session,
        plan,
        row.workload(),
        row.unit,
        row.counted,
        is_sized=row.buffers > 0,
        together=plan is not task,
    )


def _find_pace(session: "Session", task: protocol.FindPace) -> None:
    from .worker.benchmarks.measuring import find_pace

    find_pace(session)


def _proceed(task: protocol.Proceed) -> None:
    from .worker.benchmarks.together import proceed

    proceed()


def _ask_kernel_multiple(task: protocol.AskKernelMultiple) -> protocol.Answer:
    from .worker.drivers.building import ask_kernel_multiple

    return ask_kernel_multiple(task)


def _prepare_stress(session: "Session", task: protocol.PrepareStress) -> protocol.StressLayout:
    from .worker.stress.load import prepare

    return prepare(session, task)


def _run_stress(session: "Session", task: protocol.RunStress) -> None:
    from .worker.stress.load import run

    run(session, task)


def _permit_load(task: protocol.PermitLoad) -> None:
    from .worker.stress.load import permit

    permit()


def _read_health_under_load(session: "Session", task: protocol.ReadHealthUnderLoad) -> Health:
    from .worker.benchmarks.transfer import uploading

    with uploading(session, task.size):
        return health.read_health(
            protocol.ReadHealth(task.device.card_address or "", task.device.vendor_family, is_repeat=True)
        )


def _build_program(task: protocol.BuildProgram) -> protocol.BuiltProgram:
    with channel.importing("the builder"):
        from .worker.drivers.building import build_program
    return build_program(task)


def _list_cases(task: protocol.ListCases) -> protocol.CaseList:
    with channel.importing("the self-test"):
        from .worker.selftest.tasks import list_sets
    return list_sets(task)


def _run_cases(session: "Session", task: protocol.RunCases) -> None:
    with channel.importing("the self-test"):
        from .worker.selftest.tasks import run_cases
    run_cases(session, task)


def _write_reproducer(session: "Session", task: protocol.WriteReproducer) -> str:
    with channel.importing("the self-test"):
        from .worker.selftest.tasks import write_reproducer
    return write_reproducer(session, task)


HANDLERS: dict[type, Callable[[Any], object]] = {
    protocol.FindLoader: lambda task: loading.find_loader(),
    protocol.LoadDrivers: loading.load_drivers,
    protocol.ExamineLibrary: loading.examine_library,
    protocol.ListDevices: loading.list_devices,
    protocol.AskProperties: queries.ask_properties,
    protocol.ReadHealth: health.read_health,
    protocol.Validate: contexts.validate,
    protocol.AskKernelMultiple: _ask_kernel_multiple,
    protocol.Release: contexts.release,
    protocol.ListImageFormats: contexts.list_image_formats,
    protocol.BuildProgram: _build_program,
    protocol.PrepareStress: _in_session(_prepare_stress),
    protocol.RunStress: _in_session(_run_stress),
    protocol.PermitLoad: _permit_load,
    protocol.RunTrial: _in_session(_run_trial),
    protocol.FindPace: _in_session(_find_pace),
    protocol.Measure: _in_session(_measure),
    protocol.MeasureTogether: _in_session(_measure),
    protocol.Proceed: _proceed,
    protocol.ListCases: _list_cases,
    protocol.RunCases: _in_session(_run_cases),
    protocol.WriteReproducer: _in_session(_write_reproducer),
    protocol.ReadHealthUnderLoad: _in_session(_read_health_under_load),
}


def main(loader: str, ahead: str, lifeline: str) -> None:
    requests = channel.connect()
    system.prepare_worker(int(lifeline), lambda status: channel.send(Exited(status)))
    opencl.open_loader(loader)
    _work_ahead(ahead.split(","))
    any_task = reduce(operator.or_, [protocol.Leave, *HANDLERS])
    decoder = msgspec.json.Decoder(GenericAlias(tuple, (int, any_task)))
    for line in requests:
        call, task = decoder.decode(line)
        if isinstance(task, protocol.Leave):
            _leave(call)
        try:
            threading.Thread(target=_serve, args=(call, task), daemon=True).start()
        except RuntimeError:
            channel.send(Reply(call, failure=Failure("limit", "a worker could not start a thread")))
    system.end_worker()


def _work_ahead(names: list[str]) -> None:
    """Start, each in a thread, what the command will soon ask for. A failure is reported when it does ask."""

    def import_tests() -> None:
        with channel.import_lock:
            _import_tests()

    def run(work: Callable[[], object]) -> None:
        channel.begin(UNASKED)
        with contextlib.suppress(Exception):
            work()

    works: dict[str, Callable[[], object]] = {"drivers": loading.platforms, "tests": import_tests}
    if files.exists(files.at("/dev/nvidiactl")):
        works["nvml"] = health.started_nvml
    if "drivers" in names:
        # A driver that hangs while it loads holds a lock which describing the loader needs.
        loading.find_loader()
    for name in works.keys() & names:
        with contextlib.suppress(RuntimeError):
            threading.Thread(target=run, args=(works[name],), daemon=True).start()


def _serve(call: int, task: protocol.Task[Any]) -> None:
    channel.begin(call)
    try:
        reply = Reply(call, msgspec.Raw(msgspec.json.encode(HANDLERS[type(task)](task))))
    except TaskError as error:
        reply = Reply(call, failure=error.failure)
    except MemoryError:
        reply = Reply(call, failure=Failure("limit", "a worker ran out of the host's memory"))
    except Exception as error:
        import traceback

        # Without its heading, which would read as if the command itself had died.
        lines = ascii(traceback.format_exc())[1:-1].split("\\n")[1:]
        reply = Reply(call, failure=Failure("internal", ascii(error), tuple(lines)))
    channel.send(reply)


def _leave(call: int) -> None:
    """Run the drivers' exit handlers, as every application does, but not Python's slow teardown."""
    with channel.import_lock:
        channel.send(protocol.Step(call, protocol.EXIT_STEP))
        system.leave()
