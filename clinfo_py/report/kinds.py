"""The table of finding kinds: code, severity, meaning, advice, and what each does to `check` and `pick`.

docs/findings.md is generated from it. The findings of rules are reported in the order of their rows, so the
likelier a kind is to be the cause of a missing device, the earlier it stands.
"""

# ruff: noqa: E501

from .finding import KINDS, FindingKind, InCheck, InPick

SECTIONS: dict[str, list[FindingKind]] = {}


def _section(title: str) -> None:
    SECTIONS[title] = []


def _add(kind: FindingKind) -> FindingKind:
    KINDS[kind.code] = kind
    SECTIONS[next(reversed(SECTIONS))].append(kind)
    return kind


Row = FindingKind
REINSTALL = "Update or reinstall the driver. For its bug tracker, run `clinfo-py doctor --report`."
RUN_DOCTOR = "Run `clinfo-py doctor`."
RESEAT = "Reseat the card and its riser, and check the slot's settings in the firmware."
CHECK_CLOCKS = "Look at the card's clocks, temperature and power limit."

# fmt: off
_section("Drivers that misbehave")
DRIVER_CRASHED = _add(Row("driver-crashed", "error", "A call ended the process", REINSTALL, quotes_driver=True))
DRIVER_HUNG = _add(Row("driver-hung", "error", "A call did not return in time", f"If the driver is only slow, raise --timeout. Else see the kernel's log. {REINSTALL}", quotes_driver=True))
DRIVER_FAILED = _add(Row("driver-failed", "error", "The driver returned an error when asked for its platforms", REINSTALL, quotes_driver=True, spares_named_devices=True))
DRIVERS_CLASH = _add(Row("drivers-clash", "error", "Drivers work alone but not together", "Keep only what you need."))
RENUMBERED = _add(Row("renumbered", "warning", "The device numbers leave out a driver that kills the loader"))
ENUMERATION_FAILED = _add(Row("enumeration-failed", "error", "A platform could not list its devices", REINSTALL))
CONTEXT_FAILED = _add(Row("context-failed", "error", "The device gave no context", f"Check that no other program holds the device or all of its memory. {REINSTALL}"))
QUEUE_FAILED = _add(Row("queue-failed", "error", "The device gave no queue", REINSTALL))
BUILD_FAILED = _add(Row("build-failed", "error", "A kernel did not build. The evidence is the compiler's log", REINSTALL, quotes_driver=True))
CALL_FAILED = _add(Row("call-failed", "error", "Another call returned an error", REINSTALL))
WRONG_DATA = _add(Row("wrong-data", "error", "A result was wrong", "Do not trust this device's results. `clinfo-py check --memory` tests its memory."))
ALLOCATION_REFUSED = _add(Row("allocation-refused", "warning", "The driver refused a buffer of a size that it advertises, on a card not known to be in use", f"Programs that believe CL_DEVICE_MAX_MEM_ALLOC_SIZE will fail. {REINSTALL}", in_pick=InPick.HALVES))
QUERY_REFUSED = _add(Row("query-refused", "warning", "The driver did not answer a query that every OpenCL device must answer", f"Some programs drop such a device. {REINSTALL}"))
WORKER_FAILED = _add(Row("worker-failed", "error", "clinfo-py's own worker failed", "The fault may lie in clinfo-py or its installation. Reinstall it, or report this.", quotes_driver=True))
RESOURCE_LIMIT = _add(Row("resource-limit", "error", "A limit on files, processes or memory kept a worker from running", "Raise the limit. `ulimit -a` shows the limits of this shell."))

_section("Why a device is missing")
GPU_HIDDEN = _add(Row("gpu-hidden", "warning", "A visibility variable hides a GPU. In a job that has a device, it is only info", "Unset it to see them.", concerns_missing_gpu=True))
KERNEL_DRIVER_MISSING = _add(Row("kernel-driver-missing", "warning", "No kernel driver is bound to a GPU", "Load it. If that fails, the kernel's log says why.", InCheck.FAILS_IF_CARD_EXPECTED, concerns_missing_gpu=True))
DEVICE_NODE_DENIED = _add(Row("device-node-denied", "warning", "This user may not open a GPU's device node", "Join its group, and log in again. For a container, add --group-add.", concerns_missing_gpu=True))
DEVICE_NODE_MISSING = _add(Row("device-node-missing", "warning", "A GPU's device node does not exist", "Have udev make it.", InCheck.FAILS_IF_CARD_EXPECTED, concerns_missing_gpu=True))
ICD_UNREADABLE = _add(Row("icd-unreadable", "warning", "An `.icd` file cannot be read", "Let every user read it."))
ICD_EMPTY = _add(Row("icd-empty", "warning", "An `.icd` file is empty", "Reinstall its driver, or remove it."))
ICD_WHITESPACE = _add(Row("icd-whitespace", "warning", "An `.icd` file has CRLF, a byte order mark or a space", "Write the name alone, with a Unix line ending."))
LIBRARY_MISSING = _add(Row("library-missing", "warning", "A registered library does not exist", "Install the driver, or remove this registration."))
DEPENDENCY_MISSING = _add(Row("dependency-missing", "warning", "A registered library needs another that does not exist", "Install the package that holds it."))
LIBRARY_UNLOADABLE = _add(Row("library-unloadable", "warning", "A registered library cannot be loaded for another reason", "Install a build of the driver for this system, or remove this registration."))
NOT_A_DRIVER = _add(Row("not-a-driver", "warning", "A registered library is no OpenCL driver", "Remove this registration."))
DRIVER_SKIPPED = _add(Row("driver-skipped", "warning", "A driver works, but the loader leaves it out", "Its platform may lack cl_khr_icd. CUDA's loader needs OCL_ICD_VENDORS to end in a slash."))
VARIABLE_IGNORED = _add(Row("variable-ignored", "warning", "This loader ignores a variable that is set", "Use the one that it reads."))
VENDORS_OVERRIDDEN = _add(Row("vendors-overridden", "warning", "The loader does not read `/etc/OpenCL/vendors`", "Let it read there."))
DRIVER_UNREGISTERED = _add(Row("driver-unregistered", "warning", "A driver is installed, and no `.icd` file names it", "Register it."))
UVM_NOT_LOADED = _add(Row("uvm-not-loaded", "warning", "The kernel module `nvidia_uvm` is not loaded", "Load it.", concerns_missing_gpu=True))
WSL = _add(Row("wsl", "info", "NVIDIA offers no OpenCL under WSL. It is a warning if there is no device", "For an NVIDIA GPU, run on Windows itself. PoCL runs on the processor."))
GPU_NOT_ALLOTTED = _add(Row("gpu-not-allotted", "warning", "There is no device, and this container or job was given no GPU", "Ask for one."))
GPU_LOST = _add(Row("gpu-lost", "warning", "OpenCL lacks a GPU that nothing should keep out", "If no other finding explains it, look in the kernel's log. `clinfo-py doctor` says more.", InCheck.FAILS_UNLESS_CPU, concerns_missing_gpu=True))
GPU_WITHOUT_DRIVER = _add(Row("gpu-without-driver", "warning", "The OpenCL driver of a GPU's vendor is not installed", "Install one to use it.", concerns_missing_gpu=True))
GPU_UNSUPPORTED = _add(Row("gpu-unsupported", "warning", "The installed driver works, but does not offer an integrated GPU", "Drivers leave out chips that are older or newer than those they support. To use this one, install a driver that supports it.", InCheck.NEVER_FAILS))
POCL_MISCONFIGURED = _add(Row("pocl-misconfigured", "warning", "`POCL_DEVICES` leaves PoCL without a device", "Unset it."))
RUSTICL_DISABLED = _add(Row("rusticl-disabled", "warning", "`RUSTICL_ENABLE` is not set, and a device is missing", "Name the driver.", concerns_missing_gpu=True))
RUSTICL_MISCONFIGURED = _add(Row("rusticl-misconfigured", "warning", "`RUSTICL_ENABLE` names no Mesa driver", "Name the driver."))
DRIVER_IDLE = _add(Row("driver-idle", "info", "A driver finds none of its hardware. It is a warning if there is no device", "That is normal without such a device. With one, the kernel's log may say why."))
NO_DRIVER = _add(Row("no-driver", "warning", "No driver is installed", "Install your GPU vendor's driver, or PoCL to run on the processor."))
NO_DEVICE = _add(Row("no-device", "warning", "There is no device", RUN_DOCTOR, InCheck.NO_DEVICE))
NO_MATCH = _add(Row("no-match", "warning", "No device matches the selection", "", InCheck.NO_DEVICE))

_section("Loaders and runtimes")
LOADER_BROKEN = _add(Row("loader-broken", "warning", "The system's loader cannot be loaded", "Remove or reinstall it.", InCheck.FAILS))
LOADER_MISSING = _add(Row("loader-missing", "warning", "There is no system loader, so pyopencl's was used", "Install one."))
LOADERS_DISAGREE = _add(Row("loaders-disagree", "warning", "Installed loaders see different platforms", "Register every driver in /etc/OpenCL/vendors, and point all loaders there."))
LIBRARY_PRELOADED = _add(Row("library-preloaded", "info", "A preloaded library answers OpenCL's calls, as under `oclgrind`"))
CACHE_WORKAROUND = _add(Row("cache-workaround", "warning", "PoCL cannot write its cache", "Give PoCL a writable folder.", InCheck.FAILS, InPick.EXCLUDES))
EMBEDDED_RUNTIME = _add(Row("embedded-runtime", "info", "The device is that of the `cpu` extra", "", InCheck.FAILS_UNLESS_CPU))

_section("Devices and their health")
DEVICE_BUSY = _add(Row("device-busy", "warning", "Another process holds the card exclusively, or holds all of its memory", "Try again later. For a check that runs beside jobs, give --allow-busy.", InCheck.FAILS_UNLESS_ALLOW_BUSY, InPick.EXCLUDES, is_momentary=True))
ECC_ERRORS = _add(Row("ecc-errors", "error", "There are uncorrected ECC errors", "Drain the card and reset it. If they return, replace it."))
HARDWARE_SLOWDOWN = _add(Row("hardware-slowdown", "warning", "The card's hardware slowdown or power brake is on", "Check its cooling, its power cables and the power supply.", InCheck.FAILS, InPick.LAST_RESORT, second_reading="health"))
OVERHEATED = _add(Row("overheated", "warning", "The card has reached its own temperature limit", "Check its fans, its heat sink and the air flow.", InCheck.FAILS, InPick.LAST_RESORT, second_reading="health"))
THROTTLED = _add(Row("throttled", "warning", "The driver has lowered the card's clocks because of heat", "Check its cooling and power supply.", in_pick=InPick.HALVES))
LINK_TOO_SLOW = _add(Row("link-too-slow", "warning", "Under load, the PCIe link has a quarter of its capacity or less", RESEAT, InCheck.FAILS, InPick.HALVES, second_reading="health"))
LINK_DEGRADED = _add(Row("link-degraded", "warning", "The PCIe link is below its maximum under load, or below those of like cards", RESEAT, in_pick=InPick.HALVES))
SLOW_MEMORY = _add(Row("slow-memory", "warning", "On an idle card, memory bandwidth is under half its limit", CHECK_CLOCKS, InCheck.FAILS, InPick.HALVES, second_reading="rates"))
SLOWER_THAN_SIBLINGS = _add(Row("slower-than-siblings", "warning", "A card has under 70% of the rate of the like cards beside it", CHECK_CLOCKS, InCheck.FAILS, InPick.HALVES, second_reading="rates"))
DUPLICATE_DEVICE = _add(Row("duplicate-device", "warning", "One card is offered twice", "A program that uses every device will run on it more than once. Keep one registration."))
NO_COMPILER = _add(Row("no-compiler", "info", "The device has no compiler"))

_section("bench")
NOISY = _add(Row("noisy", "warning", "The samples vary widely", "Stop other work, or raise --time.", is_momentary=True))
MEASURED_WHILE_BUSY = _add(Row("measured-while-busy", "warning", "Other work was using the device", "Measure again when it is idle.", is_momentary=True))
ABOVE_LIMIT = _add(Row("above-limit", "warning", "Faster than the hardware's limit", "Try a larger --size before quoting it."))
CACHED = _add(Row("cached", "info", "Small enough to sit in a cache", "A larger --size measures memory."))

_section("selftest")
SELFTEST_UNSTABLE = _add(Row("selftest-unstable", "error", "Cases of the self-test failed, and a second run passed or failed otherwise", "Suspect the hardware, or a race in the driver. `clinfo-py check --memory` tests the memory."))
SELFTEST_FAILED = _add(Row("selftest-failed", "error", "Cases of the self-test failed in the same way twice", "Try another version of the driver. `clinfo-py selftest --reproducers DIR` saves scripts for its vendor."))
SELFTEST_UNFINISHED = _add(Row("selftest-unfinished", "error", "Cases of the self-test that apply to the device were not run"))
SELFTEST_RETRIED = _add(Row("selftest-retried", "warning", "Cases of the self-test timed out or were refused, and passed at another try", "If the machine was neither busy nor short of memory, suspect the driver or the hardware.", is_momentary=True))
SEARCH_SKIPPED = _add(Row("search-skipped", "warning", "`--exhaustive` needs right double functions on the device, and found none", "The ordinary cases of `math` still ran."))
REPRODUCER_NOT_SAVED = _add(Row("reproducer-not-saved", "error", "A script of `--reproducers` could not be written", "Make room, or name another folder."))

_section("check")
DEADLINE_EXCEEDED = _add(Row("deadline-exceeded", "error", "`--deadline` passed", "Raise --deadline, or select fewer devices."))
INTERRUPTED = _add(Row("interrupted", "error", "A signal or an unexpected failure ended the run", "Run it again."))
RUN_REFUSED = _add(Row("run-refused", "error", "The run was refused with exit status 2, so nothing was tested", "Mend the command."))
COMPILER_MISSING = _add(Row("compiler-missing", "error", "A full-profile CPU or GPU has no compiler", "Install the driver's compiler package."))
MEMORY_ERRORS = _add(Row("memory-errors", "error", "The memory test found wrong words"))
GL_SHARING_FAILED = _add(Row("gl-sharing-failed", "error", "There is no OpenGL context"))
DEVICE_FAILED = _add(Row("device-failed", "error", "A device or a trial failed, and no other finding says why"))
NOT_TESTED = _add(Row("not-tested", "error", "A test that the check needs was not run, or a saved report lacks it", "Run `clinfo-py check` on the machine itself.", is_verdict=True))
TOO_FEW_DEVICES = _add(Row("too-few-devices", "error", "Fewer than `--min-devices` work", RUN_DOCTOR, is_verdict=True))
REQUIREMENT_FAILED = _add(Row("requirement-failed", "error", "A `--require` does not hold", is_verdict=True))
BASELINE_DEVICE_MISSING = _add(Row("baseline-device-missing", "error", "A device of the baseline is gone, and no other of its model took its place", RUN_DOCTOR, is_verdict=True))
BASELINE_MEASUREMENT_MISSING = _add(Row("baseline-measurement-missing", "error", "The baseline has no figures for a device's model, or one could not be measured at its size", is_verdict=True))
BASELINE_REGRESSION = _add(Row("baseline-regression", "error", "A figure is worse than the baseline's", "Look at its clocks, cooling and link.", is_verdict=True))
BASELINE_INCONCLUSIVE = _add(Row("baseline-inconclusive", "error", "A figure is worse than the baseline's, but was noisy or measured while busy", "Check again when it is idle.", is_verdict=True))
BASELINE_COMPARED = _add(Row("baseline-compared", "info", "Says with which device of the baseline a device was compared", is_verdict=True))
RATES_NOT_JUDGED = _add(Row("rates-not-judged", "info", "The card is in use, so its data was checked and its rates were not", is_verdict=True))
REPLAYED = _add(Row("replayed", "info", "The verdict is on a saved report", is_verdict=True))

_section("pick")
PICK_COMPROMISE = _add(Row("pick-compromise", "warning", "The picked device has a drawback, or a better one was passed over", is_verdict=True, is_momentary=True))

_section("fleet")
SELFTEST_DIFFERS = _add(Row("selftest-differs", "error", "A device fails cases of the self-test that most with its model and driver pass", "The driver is the same, so suspect the hardware."))
UNREADABLE_REPORT = _add(Row("unreadable-report", "error", "The node's file is empty or broken", "Run the command on it again."))
NODE_MISSING = _add(Row("node-missing", "error", "A node of `--expect` has no report", "See whether it is up, and run the command on it again."))
STALE_REPORT = _add(Row("stale-report", "error", "The report is over a day older than the newest, or its time cannot be right", "Run the command on it again."))
DEVICE_MISSING = _add(Row("device-missing", "error", "The node lacks a device that like nodes have"))
OUTLIER = _add(Row("outlier", "warning", "A figure is far from those of the same model"))
HEALTH_OUTLIER = _add(Row("health-outlier", "warning", "A health reading is far from those of the same model"))
# fmt: on
