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


REINSTALL = "Update or reinstall the driver."
RUN_DOCTOR = "Run `clinfo-py doctor`."
RESEAT = "Check the slot's settings in the firmware, and reseat the card and its riser."
CHECK_CLOCKS = "Look at the card's clocks, temperature and power limit. If they are sound, reset the card."

# fmt: off
_section("Drivers that misbehave")
DRIVER_CRASHED = _add(FindingKind("driver-crashed", "error", "A call ended the process", REINSTALL, quotes_driver=True))
DRIVER_HUNG = _add(FindingKind("driver-hung", "error", "A call did not return in time", f"If the driver is only slow, raise --timeout. Else see the kernel's log. {REINSTALL}", quotes_driver=True))
DRIVER_FAILED = _add(FindingKind("driver-failed", "error", "The driver returned an error when asked for its platforms", REINSTALL, quotes_driver=True, spares_named_devices=True))
DRIVERS_CLASH = _add(FindingKind("drivers-clash", "error", "Drivers work alone but not together", "Keep only what you need."))
RENUMBERED = _add(FindingKind("renumbered", "warning", "The device numbers leave out a driver that kills the loader"))
ENUMERATION_FAILED = _add(FindingKind("enumeration-failed", "error", "A platform could not list its devices", REINSTALL))
CONTEXT_FAILED = _add(FindingKind("context-failed", "error", "The device gave no context", f"Check that no other program holds the device or all of its memory. {REINSTALL}"))
QUEUE_FAILED = _add(FindingKind("queue-failed", "error", "The device gave no queue", REINSTALL))
BUILD_FAILED = _add(FindingKind("build-failed", "error", "A kernel did not build. The evidence is the compiler's log", REINSTALL, quotes_driver=True))
CALL_FAILED = _add(FindingKind("call-failed", "error", "Another call returned an error", REINSTALL))
WRONG_DATA = _add(FindingKind("wrong-data", "error", "A result was wrong", "Do not trust this device's results. `clinfo-py check --memory` tests its memory."))
ALLOCATION_REFUSED = _add(FindingKind("allocation-refused", "warning", "The driver refused a buffer of a size that it advertises, on a card not known to be in use", f"Programs that believe CL_DEVICE_MAX_MEM_ALLOC_SIZE will fail. {REINSTALL}", in_pick=InPick.HALVES))
QUERY_REFUSED = _add(FindingKind("query-refused", "warning", "The driver did not answer a query that every OpenCL device must answer", f"Some programs drop such a device. {REINSTALL}"))
WORKER_FAILED = _add(FindingKind("worker-failed", "error", "clinfo-py's own worker failed", "The fault may lie in clinfo-py or its installation. Reinstall it, or report this.", quotes_driver=True))
RESOURCE_LIMIT = _add(FindingKind("resource-limit", "error", "A limit on files, processes or memory kept a worker from running", "Raise the limit. `ulimit -a` shows the limits of this shell."))

_section("Why a device is missing: the card")
GPU_OFF_BUS = _add(FindingKind("gpu-off-bus", "warning", "A card has fallen off the PCI bus, or was dead at boot", "Power-cycle the machine. If that does not last, check the card's power cables and reseat it, or else replace it.", InCheck.FAILS))
GPU_UNPOWERED = _add(FindingKind("gpu-unpowered", "warning", "A card lacks its power cables", "Shut the machine down, and reseat the card's power cables.", InCheck.FAILS))
GPU_SWITCHED_OFF = _add(FindingKind("gpu-switched-off", "warning", "A laptop's card is switched off by bbswitch", "Switch it on, or start the program with `optirun`."))
BAR_UNASSIGNED = _add(FindingKind("bar-unassigned", "warning", "The firmware gave a card's memory window (BAR) no address", "Turn on Above 4G Decoding in the firmware, or add pci=realloc to the kernel's command line, and reboot. A virtual machine needs a larger 64-bit MMIO space."))
BAR_TOO_SMALL = _add(FindingKind("bar-too-small", "warning", "Intel's driver refuses a card whose memory window (BAR) is small", "Turn on Resizable BAR and Above 4G Decoding in the firmware, turn off CSM, and reboot."))
SLOT_REFUSED = _add(FindingKind("slot-refused", "warning", "AMD's compute driver refuses a card, as it does in a slot without PCIe atomics", "Reseat it in a PCIe 3 slot that is wired to the processor. Mesa's rusticl needs no atomics."))
GPU_NEEDS_RESET = _add(FindingKind("gpu-needs-reset", "warning", "The kernel driver has given up on a card after a fault", "Reset the card, or reboot. If the fault returns, replace it.", InCheck.FAILS))
GPU_DID_NOT_START = _add(FindingKind("gpu-did-not-start", "warning", "The kernel driver could not start a card", "Power-cycle the machine. If it still does not start, reseat it, or else replace it."))

_section("Why a device is missing: the kernel's side")
HELD_BY_OTHER_DRIVER = _add(FindingKind("held-by-other-driver", "warning", "A kernel driver that the OpenCL driver cannot use holds the card"))
GPU_PASSED_THROUGH = _add(FindingKind("gpu-passed-through", "info", "No GPU works, and a card is kept for virtual machines", "To use it here, take it out of vfio-pci's settings and reboot."))
WRONG_KERNEL_MODULE = _add(FindingKind("wrong-kernel-module", "warning", "The kernel module does not support the card's generation", "Install the module that the log's lines name, and reboot."))
MODULE_BLOCKED = _add(FindingKind("module-blocked", "warning", "A setting forbids the card's kernel module", "Remove that setting, and reboot."))
MODULE_NOT_BUILT = _add(FindingKind("module-not-built", "warning", "The running kernel lacks the card's module", "Install this kernel's headers and build the module, or boot a kernel that has it."))
MODULE_REJECTED = _add(FindingKind("module-rejected", "warning", "Secure Boot refuses the card's kernel module", "Enrol the key that signs it and confirm that at the next boot, or install your distribution's signed module."))
FIRMWARE_MISSING = _add(FindingKind("firmware-missing", "warning", "The kernel driver did not find the card's firmware", "Install or update the firmware package, and reboot."))
VERSION_MISMATCH = _add(FindingKind("version-mismatch", "warning", "NVIDIA's kernel module and libraries have different versions", "Reboot, to load the new module. If they still differ, reinstall the driver from one source."))
BROKEN_BY_SUSPEND = _add(FindingKind("broken-by-suspend", "warning", "`nvidia_uvm` has stopped working after a suspend", "Close every program that computes on the card, and reload the module. Or reboot."))
FABRIC_NOT_READY = _add(FindingKind("fabric-not-ready", "warning", "The cards of an NVSwitch server wait for the fabric manager", "Start nvidia-fabricmanager on the host. Its version must be the driver's."))
COMPUTE_PROHIBITED = _add(FindingKind("compute-prohibited", "error", "The card's compute mode admits no process", "Reset its compute mode."))
MIG_WITHOUT_INSTANCE = _add(FindingKind("mig-without-instance", "warning", "A card is in MIG mode and has no instance", "Create instances with `nvidia-smi mig -cgi PROFILE -C`, or turn MIG mode off and reset the card."))
HIDDEN_BY_MIG = _add(FindingKind("hidden-by-mig", "info", "With MIG on, NVIDIA's driver offers a process only some instances and cards", "Choose one with CUDA_VISIBLE_DEVICES.", is_noted=True))

_section("Why a device is missing: where it runs")
ACCESS_REVOKED = _add(FindingKind("access-revoked", "warning", "A container has a GPU's device nodes, and has lost the right to open them", "A reload of systemd on the host does this. Restart the container. To prevent it, also name each node with --device, or use CDI."))
SANDBOXED = _add(FindingKind("sandboxed", "warning", "Flatpak or Snap keeps the host's drivers or devices out of sight"))
TEMPORARY_FOLDER = _add(FindingKind("temporary-folder", "error", "AMD's driver cannot write the temporary folder in which it compiles", "Set TMPDIR to a folder that can be written. For a systemd service, set PrivateTmp=yes."))

_section("Why a device is missing: drivers and settings")
GENERATION_UNSUPPORTED = _add(FindingKind("generation-unsupported", "warning", "The vendor's current driver leaves out the card's generation"))
LIBRARY_SHADOWED = _add(FindingKind("library-shadowed", "warning", "An environment's copy of a library keeps a healthy driver from loading", "The driver is not at fault. Update or remove that copy, or run outside that environment."))
WRONG_WORD_SIZE = _add(FindingKind("only-32-bit-driver", "warning", "A card's driver is installed only for 32-bit programs", "Install the 64-bit driver as well."))
DRIVER_GAVE_UP = _add(FindingKind("driver-gave-up", "warning", "A driver printed a reason, and left a card out", "Its own words are above. Look for them in its bug tracker.", quotes_driver=True))
GPU_HIDDEN = _add(FindingKind("gpu-hidden", "warning", "A visibility variable hides a GPU. In a job that has a device, it is only info", "Unset it to see them.", concerns_missing_gpu=True))
KERNEL_DRIVER_MISSING = _add(FindingKind("kernel-driver-missing", "warning", "No kernel driver is bound to a GPU", "Load it. If that fails, the kernel's log says why.", InCheck.FAILS_IF_CARD_EXPECTED, concerns_missing_gpu=True))
DEVICE_NODE_DENIED = _add(FindingKind("device-node-denied", "warning", "This user may not open a GPU's device node", "Join its group, and log in again. For a container, add --group-add.", concerns_missing_gpu=True))
DEVICE_NODE_MISSING = _add(FindingKind("device-node-missing", "warning", "A GPU's device node does not exist", "Have udev make it.", InCheck.FAILS_IF_CARD_EXPECTED, concerns_missing_gpu=True))
ICD_UNREADABLE = _add(FindingKind("icd-unreadable", "warning", "An `.icd` file cannot be read", "Let every user read it."))
ICD_EMPTY = _add(FindingKind("icd-empty", "warning", "An `.icd` file is empty", "Reinstall its driver, or remove it."))
ICD_WHITESPACE = _add(FindingKind("icd-whitespace", "warning", "An `.icd` file has CRLF, a byte order mark or a space", "Write the name alone, with a Unix line ending."))
LIBRARY_MISSING = _add(FindingKind("library-missing", "warning", "A registered library does not exist", "Install the driver, or remove this registration."))
DEPENDENCY_MISSING = _add(FindingKind("dependency-missing", "warning", "A registered library needs another that does not exist", "Install the package that holds it."))
LIBRARY_UNLOADABLE = _add(FindingKind("library-unloadable", "warning", "A registered library cannot be loaded for another reason", "Install a build of the driver for this system, or remove this registration."))
NOT_A_DRIVER = _add(FindingKind("not-a-driver", "warning", "A registered library is no OpenCL driver", "Remove this registration."))
DRIVER_SKIPPED = _add(FindingKind("driver-skipped", "warning", "A driver works, but the loader leaves it out", "Its platform may lack cl_khr_icd. CUDA's loader needs OCL_ICD_VENDORS to end in a slash."))
VARIABLE_IGNORED = _add(FindingKind("variable-ignored", "warning", "This loader ignores a variable that is set", "Use the one that it reads."))
VENDORS_OVERRIDDEN = _add(FindingKind("vendors-overridden", "warning", "The loader does not read `/etc/OpenCL/vendors`", "Let it read there."))
DRIVER_UNREGISTERED = _add(FindingKind("driver-unregistered", "warning", "A driver is installed, and no `.icd` file names it", "Register it."))
UVM_NOT_LOADED = _add(FindingKind("uvm-not-loaded", "warning", "The kernel module `nvidia_uvm` is not loaded", "Load it.", concerns_missing_gpu=True))
WSL = _add(FindingKind("wsl", "info", "NVIDIA offers no OpenCL under WSL. It is a warning if there is no device", "For an NVIDIA GPU, run on Windows itself. PoCL runs on the processor."))
GPU_NOT_ALLOTTED = _add(FindingKind("gpu-not-allotted", "warning", "This container or job was given no GPU. It is only info if there is another device", "Ask for one."))
GPU_LOST = _add(FindingKind("gpu-lost", "warning", "OpenCL lacks a GPU, and no cause is known", "No cause is known. Look in the kernel's log; a reboot often brings the card back.", InCheck.FAILS_UNLESS_CPU, concerns_missing_gpu=True))
GPU_WITHOUT_DRIVER = _add(FindingKind("gpu-without-driver", "warning", "The OpenCL driver of a GPU's vendor is not installed", "Install one to use it.", concerns_missing_gpu=True))
GPU_UNSUPPORTED = _add(FindingKind("gpu-unsupported", "warning", "The installed driver works, but does not offer an integrated GPU", "Drivers leave out chips that are older or newer than those they support. To use this one, install a driver that supports it.", InCheck.NEVER_FAILS))
POCL_MISCONFIGURED = _add(FindingKind("pocl-misconfigured", "warning", "`POCL_DEVICES` leaves PoCL without a device", "Unset it."))
RUSTICL_DISABLED = _add(FindingKind("rusticl-disabled", "warning", "`RUSTICL_ENABLE` is not set, and a device is missing", "Name the driver.", concerns_missing_gpu=True))
RUSTICL_MISCONFIGURED = _add(FindingKind("rusticl-misconfigured", "warning", "`RUSTICL_ENABLE` names no Mesa driver", "Name the driver."))
DRIVER_IDLE = _add(FindingKind("driver-idle", "info", "A driver finds none of its hardware. It is a warning if there is no device", "That is normal without such a device. With one, the kernel's log may say why."))
NO_DRIVER = _add(FindingKind("no-driver", "warning", "No driver is installed", "Install your GPU vendor's driver, or PoCL to run on the processor."))
CPU_ONLY = _add(FindingKind("cpu-only", "info", "`doctor` found only CPU devices, which most applications ignore"))
NO_DEVICE = _add(FindingKind("no-device", "warning", "There is no device", RUN_DOCTOR, InCheck.NO_DEVICE))
NO_MATCH = _add(FindingKind("no-match", "warning", "No device matches the selection", "", InCheck.NO_DEVICE))

_section("Loaders and runtimes")
LOADER_BROKEN = _add(FindingKind("loader-broken", "warning", "The system's loader cannot be loaded", "Remove or reinstall it.", InCheck.FAILS))
LOADER_TOO_OLD = _add(FindingKind("loader-too-old", "warning", "The loader lacks functions of the OpenCL version that a driver offers", "Programs that are built for that version will not start. Install a newer loader.", InCheck.NEVER_FAILS))
OBSOLETE_DRIVER = _add(FindingKind("obsolete-driver", "warning", "An obsolete driver offers cards that a current one offers too", "Applications may choose it. Remove its registration."))
LOADER_MISSING = _add(FindingKind("loader-missing", "warning", "There is no system loader, so pyopencl's was used", "Install one."))
LOADERS_DISAGREE = _add(FindingKind("loaders-disagree", "warning", "Installed loaders see different platforms", "Register every driver in /etc/OpenCL/vendors, and point all loaders there."))
LIBRARY_PRELOADED = _add(FindingKind("library-preloaded", "info", "A preloaded library answers OpenCL's calls, as under `oclgrind`"))
CACHE_WORKAROUND = _add(FindingKind("cache-workaround", "warning", "PoCL cannot write its cache", "Give PoCL a writable folder.", InCheck.FAILS, InPick.EXCLUDES))
EMBEDDED_RUNTIME = _add(FindingKind("embedded-runtime", "info", "The device is that of the `cpu` extra", "", InCheck.FAILS_UNLESS_CPU))

_section("Devices and their health")
DEVICE_BUSY = _add(FindingKind("device-busy", "warning", "Another process holds the card exclusively, or holds all of its memory", "Try again later. For a check that runs beside jobs, give --allow-busy.", InCheck.FAILS_UNLESS_ALLOW_BUSY, InPick.EXCLUDES, is_momentary=True))
MEMORY_WORN_OUT = _add(FindingKind("memory-worn-out", "error", "The card can no longer repair its memory", "Drain the card and replace it."))
RECOVERY_NEEDED = _add(FindingKind("recovery-needed", "error", "The driver asks for a reset or a reboot", "Drain the card and reset it. If the driver asks for a reboot, or asks again, reboot."))
REPAIR_PENDING = _add(FindingKind("repair-pending", "error", "Bad memory stays in use until the card is reset", "Drain the card and reset it, or reboot."))
ECC_ERRORS = _add(FindingKind("ecc-errors", "error", "There are uncorrected ECC errors", "Drain the card and reset it. If they return, replace it."))
UNCORRECTED_ERRORS_ROSE = _add(FindingKind("uncorrected-errors-rose", "error", "A counter of uncorrected errors rose during the run", "Reset the card. If errors of the link return, reseat it; if those of memory return, replace it."))
INFOROM_CORRUPT = _add(FindingKind("inforom-corrupt", "error", "The card's inforom is corrupt", "Reboot. If it stays corrupt, have the maker flash it or replace the card."))
ECC_DEFERRED = _add(FindingKind("ecc-deferred", "warning", "There are uncorrected ECC errors in data that nothing has used", "The driver retires those pages. If the count keeps rising, replace the card.", in_pick=InPick.HALVES))
CORRECTED_ERRORS_ROSE = _add(FindingKind("corrected-errors-rose", "warning", "A counter of corrected errors rose during the run", "No data was lost. If errors of the link keep rising, reseat the card; if those of memory do, replace it.", is_momentary=True))
HARDWARE_SLOWDOWN = _add(FindingKind("hardware-slowdown", "warning", "The card's hardware slowdown or power brake is on", "Check its cooling and the power supply, and reseat its power cables. If they are sound, replace the card.", InCheck.FAILS, InPick.LAST_RESORT, second_reading="health"))
OVERHEATED = _add(FindingKind("overheated", "warning", "The card or its memory has reached its own temperature limit", "Check its fans, its heat sink and the air flow. If they are sound, replace the card.", InCheck.FAILS, InPick.LAST_RESORT, second_reading="health"))
THROTTLED = _add(FindingKind("throttled", "warning", "The driver has lowered the card's clocks because of heat", "Check its cooling and power supply.", in_pick=InPick.HALVES))
LINK_TOO_SLOW = _add(FindingKind("link-too-slow", "warning", "Under load, the PCIe link has a quarter of its capacity or less", RESEAT, InCheck.FAILS, InPick.HALVES, second_reading="health"))
LINK_DEGRADED = _add(FindingKind("link-degraded", "warning", "The PCIe link is below its maximum under load, or below those of like cards", RESEAT, in_pick=InPick.HALVES))
NVLINK_DOWN = _add(FindingKind("nvlink-down", "warning", "Some of the card's NVLinks are down", "Reset the card. If they stay down, reseat it and its bridges."))
POWER_LIMIT_LOWERED = _add(FindingKind("power-limit-lowered", "warning", "The power limit is below the card's default. On a card without ECC it is only info", "If that is not meant, set it back."))
NVML_FAILED = _add(FindingKind("nvml-failed", "warning", "NVML did not start, so an NVIDIA card's health is unread. It is only info if NVML is not installed", "Install the NVML that belongs to the driver. A container needs the utility capability.", is_noted=True))
KERNEL_LOG = _add(FindingKind("kernel-log", "info", "The kernel's log has lines about a card that OpenCL offers", quotes_driver=True, is_noted=True))
SLOW_MEMORY = _add(FindingKind("slow-memory", "warning", "On an idle card, memory bandwidth is under half its limit", CHECK_CLOCKS, InCheck.FAILS, InPick.HALVES, second_reading="rates"))
SLOWER_THAN_SIBLINGS = _add(FindingKind("slower-than-siblings", "warning", "A card has under 70% of the rate of the like cards beside it", CHECK_CLOCKS, InCheck.FAILS, InPick.HALVES, second_reading="rates"))
DUPLICATE_DEVICE = _add(FindingKind("duplicate-device", "warning", "One card is offered twice", "A program that uses every device will run on it more than once. Keep one registration."))
NO_COMPILER = _add(FindingKind("no-compiler", "info", "The device has no compiler"))

_section("bench")
NOISY = _add(FindingKind("noisy", "warning", "The samples vary widely", "Stop other work, or raise --time.", is_momentary=True))
MEASURED_WHILE_BUSY = _add(FindingKind("measured-while-busy", "warning", "Other work was using the device", "Measure again when it is idle.", is_momentary=True))
ABOVE_LIMIT = _add(FindingKind("above-limit", "warning", "Faster than the hardware's limit", "Try a larger --size before quoting it."))
CACHED = _add(FindingKind("cached", "info", "Small enough to sit in a cache", "A larger --size measures memory."))

_section("selftest")
SELFTEST_UNSTABLE = _add(FindingKind("selftest-unstable", "error", "Cases of the self-test failed, and a second run passed or failed otherwise", "Suspect the hardware, or a race in the driver. `clinfo-py check --memory` tests the memory."))
SELFTEST_FAILED = _add(FindingKind("selftest-failed", "error", "Cases of the self-test failed in the same way twice", "Try another version of the driver. `clinfo-py selftest --reproducers DIR` saves scripts for its vendor."))
SELFTEST_UNFINISHED = _add(FindingKind("selftest-unfinished", "error", "Cases of the self-test that apply to the device were not run"))
SELFTEST_RETRIED = _add(FindingKind("selftest-retried", "warning", "Cases of the self-test timed out or were refused, and passed at another try", "If the machine was neither busy nor short of memory, suspect the driver or the hardware.", is_momentary=True))
SEARCH_SKIPPED = _add(FindingKind("search-skipped", "warning", "`--exhaustive` needs right double functions on the device, and found none", "The ordinary cases of `math` still ran."))
REPRODUCER_NOT_SAVED = _add(FindingKind("reproducer-not-saved", "error", "A script of `--reproducers` could not be written", "Make room, or name another folder."))

_section("check")
DEADLINE_EXCEEDED = _add(FindingKind("deadline-exceeded", "error", "`--deadline` passed", "Raise --deadline, or select fewer devices."))
INTERRUPTED = _add(FindingKind("interrupted", "error", "A signal or an unexpected failure ended the run", "Run it again."))
RUN_REFUSED = _add(FindingKind("run-refused", "error", "The run was refused with exit status 2, so nothing was tested", "Mend the command."))
COMPILER_MISSING = _add(FindingKind("compiler-missing", "error", "A full-profile CPU or GPU has no compiler", "Install the driver's compiler package."))
MEMORY_ERRORS = _add(FindingKind("memory-errors", "error", "The memory test found wrong words"))
GL_SHARING_FAILED = _add(FindingKind("gl-sharing-failed", "error", "There is no OpenGL context"))
DEVICE_FAILED = _add(FindingKind("device-failed", "error", "A device or a trial failed, and no other finding says why"))
NOT_TESTED = _add(FindingKind("not-tested", "error", "A test that the check needs was not run, or a saved report lacks it", "Run `clinfo-py check` on the machine itself.", is_verdict=True))
TOO_FEW_DEVICES = _add(FindingKind("too-few-devices", "error", "Fewer than `--min-devices` work", RUN_DOCTOR, is_verdict=True))
REQUIREMENT_FAILED = _add(FindingKind("requirement-failed", "error", "A `--require` or a profile's requirement does not hold", is_verdict=True))
OPTIONAL_UNMET = _add(FindingKind("optional-unmet", "info", "An optional requirement of a profile does not hold", is_verdict=True))
UNSUITABLE = _add(FindingKind("unsuitable", "warning", "In `doctor`, a device does not meet a requirement. It is only info if another device suits", is_verdict=True))
NONE_SUITS = _add(FindingKind("none-suits", "warning", "In `list` and `doctor`, no device is known to meet the requirements", "", InCheck.NO_DEVICE, is_verdict=True))
PROFILE_APPLIED = _add(FindingKind("profile-applied", "info", "Names the version and the source of a profile's rules", is_verdict=True))
BASELINE_DEVICE_MISSING = _add(FindingKind("baseline-device-missing", "error", "A device of the baseline is gone, and no other of its model took its place", RUN_DOCTOR, is_verdict=True))
BASELINE_MEASUREMENT_MISSING = _add(FindingKind("baseline-measurement-missing", "error", "The baseline has no figures for a device's model, or one could not be measured at its size", is_verdict=True))
BASELINE_REGRESSION = _add(FindingKind("baseline-regression", "error", "A figure is worse than the baseline's", "Look at its clocks, cooling and link.", is_verdict=True))
BASELINE_INCONCLUSIVE = _add(FindingKind("baseline-inconclusive", "error", "A figure is worse than the baseline's, but was noisy or measured while busy", "Check again when it is idle.", is_verdict=True))
BASELINE_COMPARED = _add(FindingKind("baseline-compared", "info", "Says with which device of the baseline a device was compared", is_verdict=True))
RATES_NOT_JUDGED = _add(FindingKind("rates-not-judged", "info", "The card is in use, so its data was checked and its rates were not", is_verdict=True))
REPLAYED = _add(FindingKind("replayed", "info", "The verdict is on a saved report", is_verdict=True))

_section("stress")
STRESS_WRONG_DATA = _add(FindingKind("stress-wrong-data", "error", "Under load, a result, a word of memory or a transfer was wrong", "Do not trust this device's results. Undo any overclocking, check its cooling and power supply, and replace it if the errors return.", quotes_driver=True))
STRESS_HUNG = _add(FindingKind("stress-hung", "error", "The device stopped answering under load", "Look in the kernel's log, and check the card's power supply. Reset it before further use.", quotes_driver=True))
STRESS_DEVICE_LOST = _add(FindingKind("stress-device-lost", "error", "Under load, the driver crashed or began to return errors", "Look in the kernel's log, and check the card's power cables and its seat in the slot.", quotes_driver=True))
STRESS_TOO_HOT = _add(FindingKind("stress-too-hot", "error", "The card was stopped at its own slowdown temperature, or at `--max-temperature`", "Check its fans, its heat sink and the air flow."))
STRESS_UNGUARDED = _add(FindingKind("stress-unguarded", "error", "The card was stopped because its sensors stopped answering", "Look in the kernel's log."))
STRESS_SLOWDOWN = _add(FindingKind("stress-slowdown", "error", "Under load, the hardware slowdown or power brake was on for two readings in a row", "Check its cooling, its power cables and the power supply."))
STRESS_TOO_SLOW = _add(FindingKind("stress-too-slow", "error", "Under load, a card has under 85% of the rate of the like cards beside it", CHECK_CLOCKS))
STRESS_REFUSED = _add(FindingKind("stress-refused", "error", "The card was not loaded, because another process is using it", "Wait until it is idle, or name it with --device to load it anyway."))
STRESS_NOT_RUN = _add(FindingKind("stress-not-run", "error", "The load could not be run on the device", RUN_DOCTOR))
STRESS_THROTTLED = _add(FindingKind("stress-throttled", "warning", "Under load, the card lowered its clocks because of heat, or its hardware did for a moment", "Check its cooling and power supply."))
STRESS_RATE_SAGGED = _add(FindingKind("stress-rate-sagged", "warning", "The rate fell by a tenth from the first minute to the last. On a processor it is only info", CHECK_CLOCKS))
STRESS_STALLED = _add(FindingKind("stress-stalled", "warning", "Under load, no launch ended for 5 s or more, and then the device went on. On a processor it is only info", "Look in the kernel's log."))
STRESS_NO_TEMPERATURE = _add(FindingKind("stress-no-temperature", "warning", "No temperature can be read, so the load cannot be stopped for heat. On a processor it is only info"))

_section("pick")
PICK_COMPROMISE = _add(FindingKind("pick-compromise", "warning", "The picked device has a drawback, or a better one was passed over", is_verdict=True, is_momentary=True))

_section("fleet")
SELFTEST_DIFFERS = _add(FindingKind("selftest-differs", "error", "A device fails cases of the self-test that most with its model and driver pass", "The driver is the same, so suspect the hardware."))
UNREADABLE_REPORT = _add(FindingKind("unreadable-report", "error", "The node's file is empty or broken", "Run the command on it again."))
NODE_MISSING = _add(FindingKind("node-missing", "error", "A node of `--expect` has no report", "See whether it is up, and run the command on it again."))
STALE_REPORT = _add(FindingKind("stale-report", "error", "The report is over a day older than the newest, or its time cannot be right", "Run the command on it again."))
DEVICE_MISSING = _add(FindingKind("device-missing", "error", "The node lacks a device that like nodes have"))
OUTLIER = _add(FindingKind("outlier", "warning", "A figure is far from those of the same model"))
HEALTH_OUTLIER = _add(FindingKind("health-outlier", "warning", "A health reading is far from those of the same model"))
# fmt: on
