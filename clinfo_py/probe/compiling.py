"""Builds one file at a time in one worker, and finds whose fault a failure is."""

from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from ..properties.query import strings
from ..protocol import BuildProgram, BuiltProgram, Failure, LogPart
from ..report.builds import Build, Cause
from ..sources import causes
from ..sources.logs import ROUTINE
from ..sources.staging import StagedFile
from ..units import count
from .device import DeviceProbe
from .faults import Fault
from .pool import PoolClient

# A compiler that fails on this is broken. One that fails on it only with the user's options rejects those.
CONTROL_KERNEL = b"__kernel void control_(__global int *out_) { *out_ = 1; }\n"
BROKEN = "the compiler fails even on a trivial kernel"
INVALID_VALUE, INVALID_KERNEL_NAME = -30, -46
OUT_OF_MEMORY = {-5, -6}
# The codes with which a driver refuses a program, its options or one of its kernels.
REJECTIONS = {-11, -42, -43, -45, -47}


class Compiler:
    """One worker's compiler for a device. `give_up` is told why nothing more can be built on the device."""

    def __init__(self, probe: DeviceProbe, client: PoolClient, give_up: Callable[[Cause, str], None]) -> None:
        self._probe, self._client, self._give_up = probe, client, give_up
        self._device = probe.task_device()
        self._control_fault = cache(self._try_control)
        self._is_in_doubt = False

    def build(self, staged: StagedFile) -> Build:
        build = Build(staged.file.name, "failed", options=staged.given.text)
        module = staged.file.module
        if self._is_in_doubt and self._control_fault(""):
            self._give_up("driver", BROKEN)
            return replace(build, outcome="not-tried", cause="driver", reason=BROKEN)
        if module and "spirv" not in self._device.features:
            return replace(build, outcome="not-tried", cause="device", reason="the device takes no SPIR-V")
        if module and module.defect:
            return replace(build, cause="source", reason=module.defect)
        if module and (lack := causes.lack_for_module(self._device, module)):
            return replace(build, cause="feature", reason=lack)
        outcome, log = self._run(staged.content, staged.options, is_spirv=bool(module), size=staged.file.size)
        build = replace(build, log=staged.read_log(log))
        if isinstance(outcome, BuiltProgram):
            build = replace(build, seconds=round(outcome.seconds, 4))
            # Intel's runtime reports success after an error of its assembler.
            if not outcome.refusal and not build.errors:
                return self._with_kernels(build, outcome)
        cause, reason = self._blame(staged, build, outcome)
        return replace(build, cause=cause, reason=reason)

    def _run(
        self, content: bytes, options: str, *, is_spirv: bool = False, size: int = 0
    ) -> tuple[BuiltProgram | Fault, str]:
        parts: list[str] = []

        def keep(part: LogPart) -> None:
            # The log is sent again as the build goes on.
            parts[:] = [*(parts if part.start else ()), part.text]

        task = BuildProgram(self._device, content, options.encode(errors="surrogateescape"), is_spirv, size)
        try:
            return self._client.stream(task, keep, full_timeout=True), "".join(parts)
        except Fault as fault:
            # What the worker has printed includes the counts of errors in earlier files.
            fault.evidence = tuple(each for each in fault.evidence if not ROUTINE.fullmatch(each))
            return fault, "".join(parts)

    def _with_kernels(self, build: Build, program: BuiltProgram) -> Build:
        kernels = tuple(
            replace(each, excesses=tuple(causes.excesses(self._device, each)))
            for each in sorted(program.kernels, key=lambda each: each.name)
        )
        build = replace(build, kernels=kernels, is_deferred=program.is_deferred)
        if not (excesses := [f"{each.name} {excess}" for each in kernels for excess in each.excesses]):
            return replace(build, outcome="built")
        return replace(build, cause="limit", reason="the kernel " + "; the kernel ".join(excesses))

    def _blame(self, staged: StagedFile, build: Build, outcome: BuiltProgram | Fault) -> tuple[Cause, str]:
        errors, file = build.errors, staged.file
        if isinstance(outcome, Fault) and outcome.is_ours:
            self._give_up("device", outcome.text)
            return self._record(outcome, file.name, "device")
        if isinstance(outcome, BuiltProgram):
            if lack := causes.lack_in_log(self._device, build.log):
                return lack
            own_names = {file.name, *(each.name for each in file.headers.values())}
            if errors and errors[0].file in own_names:
                return "source", f"it has {count(len(errors), 'error')}"
        if isinstance(outcome, Fault) and not staged.given.text:
            # The control could hang as well, so it waits until there is another file to build.
            self._is_in_doubt = True
        elif broken := self._control_fault(""):
            self._give_up("driver", BROKEN)
            return self._record(outcome if isinstance(outcome, Fault) else broken, file.name, "driver")
        elif staged.given.text and self._control_fault(staged.options):
            verb = "fails on" if isinstance(outcome, Fault) else "rejects"
            return "options", f"the compiler {verb} the options {staged.given.text!r}"
        if isinstance(outcome, Fault):
            return self._record(outcome, file.name, "driver")
        if file.module:
            versions = " ".join(strings(self._device.properties, "CL_DEVICE_IL_VERSION"))
            newest = max(versions.replace("SPIR-V_", "").split(), default="")
            if file.module.version > newest:
                return "feature", f"it is SPIR-V {file.module.version}, and the device takes up to {newest}"
        if outcome.refusal and (outcome.status in OUT_OF_MEMORY or causes.has_internal_error(build.log)):
            said = "\n".join(each.message for each in build.log if not each.is_routine)
            return self._record(_as_fault(outcome.refusal, said), file.name, "driver")
        if errors or not outcome.refusal:
            return "source", f"it has {count(len(errors), 'error')}"
        if outcome.status == INVALID_KERNEL_NAME:
            return "source", f"a kernel may call a function that is defined nowhere: {outcome.refusal.text}"
        if outcome.status in REJECTIONS or (file.module and outcome.status == INVALID_VALUE):
            return "source", f"the driver rejects it: {outcome.refusal.text}"
        return self._record(_as_fault(outcome.refusal, ""), file.name, "driver")

    def _try_control(self, options: str) -> Fault | None:
        outcome, log = self._run(CONTROL_KERNEL, options)
        if isinstance(outcome, Fault):
            return outcome
        return _as_fault(outcome.refusal, log) if outcome.refusal else None

    def _record(self, fault: Fault, name: str, cause: Cause) -> tuple[Cause, str]:
        self._probe.record_fault(fault, name)
        return cause, fault.text


def _as_fault(refusal: Failure, log: str) -> Fault:
    return Fault("refused", refusal.text, log.replace("\0", "").splitlines(), function=refusal.function)
