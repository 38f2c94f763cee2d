"""Causes on the kernel's side: its modules, and the services beside them."""

import re

from ...host.generations import generation_of, modules_for
from ...host.libraries import has_library
from ...report import Action, DeviceNode, Finding, Gpu, Report, kinds
from ...report.host import Kernel, KernelModule
from ...report.nvml_readers import VERSION_MISMATCH
from ..device_nodes import without_node
from ..missing import offered
from ..serving import get_driver, get_mesa, has_mesa, label
from .card import off_bus, told_by_nvml
from .log_signs import MODULE_SIGNS, sign_in_log


def _kernel(report: Report) -> Kernel:
    return report.host.kernel or Kernel()


def held_by_other_driver(report: Report, gpu: Gpu) -> Finding | None:
    holder, (needed, *others) = gpu.kernel_driver, modules_for(gpu)
    if holder in {None, needed, *others}:
        return None
    kind, message = (
        kinds.HELD_BY_OTHER_DRIVER,
        f"The kernel driver {holder} holds the {label(gpu)}, not {needed}.",
    )
    if holder == "radeon":
        advice = (
            "Add radeon.si_support=0 radeon.cik_support=0 amdgpu.si_support=1 amdgpu.cik_support=1 to the "
            "kernel's command line, and reboot. Mesa's rusticl then serves it."
        )
        is_gcn = gpu.model is None or generation_of(gpu).served_by
        return kind.finding(gpu.subject, message, advice=advice) if is_gcn else None
    if gpu.vendor != "nvidia":
        return kind.finding(gpu.subject, message, advice=f"Have {needed} take it, and reboot.")
    if not has_library(report.host, "nvidia"):
        # Until NVIDIA's driver is there, this one is all that drives the display.
        advice = (
            "Install NVIDIA's driver, which replaces it, and reboot. Or let Mesa's rusticl serve the card."
        )
        steps = get_mesa(report, gpu) if has_mesa(report) else get_driver(report, gpu)
        return kind.finding(gpu.subject, message, *steps, advice=advice)
    if cause := wrong_module(report, gpu) or module_not_loaded(report, gpu):
        # It only stands in for a module that cannot load. To blacklist it would leave the display no driver.
        return cause.explaining(kind.finding(gpu.subject, message))
    message = f"The kernel driver {holder} holds NVIDIA's cards, so NVIDIA's own module cannot."
    blacklist = Action.WRITE_FILE.step(f"/etc/modprobe.d/blacklist-{holder}.conf", f"blacklist {holder}")
    advice = f"See that `modinfo nvidia` finds the module. Then blacklist {holder}, and reboot."
    return kind.finding(str(holder), message, blacklist, Action.REBUILD_BOOT_IMAGE.step(), advice=advice)


def forced_onto_xe(report: Report, gpu: Gpu) -> Finding | None:
    if gpu.kernel_driver != "xe" or not generation_of(gpu).is_trial_in_xe:
        return None
    message = f"The kernel driver xe holds the {label(gpu)}, which Intel supports only under i915."
    advice = "Remove the force_probe options of both modules, and reboot."
    finding = kinds.HELD_BY_OTHER_DRIVER.finding(gpu.subject, message, advice=advice)
    return finding if has_library(report.host, "intel") else None


def wrong_module(report: Report, gpu: Gpu) -> Finding | None:
    kernel, generation = _kernel(report), generation_of(gpu)
    version = kernel.nvidia_module_version or kernel.nvidia_library_version or ""
    branch = int(found[0]) if gpu.vendor == "nvidia" and (found := re.match(r"\d{1,5}", version)) else None
    release = tuple(map(int, re.findall(r"\d{1,5}", kernel.release)[:2]))
    if branch and generation.last_branch and branch > generation.last_branch:
        need, there = f"NVIDIA's driver branch {generation.last_branch}", version
    elif branch and branch < generation.first_branch:
        need, there = f"NVIDIA's driver {generation.first_branch} or later", version
    elif {generation.needs_open_module, kernel.nvidia_module_is_open} == {True, False}:
        flavours = ("open", "proprietary") if generation.needs_open_module else ("proprietary", "open")
        need, there = f"NVIDIA's {flavours[0]} kernel module", f"the {flavours[1]} one"
    elif release and release < generation.first_kernel and not gpu.kernel_driver:
        need = "the {} module of Linux {}.{} or later".format(generation.module, *generation.first_kernel)
        there = kernel.release
    else:
        return None
    message = f"The {label(gpu)} is of the {generation.name} generation, which needs {need}. This is {there}."
    return kinds.WRONG_KERNEL_MODULE.finding(
        gpu.subject, message, advice="Install that, and reboot.", evidence=gpu.log_evidence
    )


def module_not_loaded(report: Report, gpu: Gpu) -> Finding | None:
    kernel, name = _kernel(report), modules_for(gpu)[0]
    module = next((each for each in kernel.unloaded_modules if each.name == name), None)
    if module is None or any(each.kernel_driver == name for each in report.host.gpus):
        return None
    if module.blocked_by:
        return kinds.MODULE_BLOCKED.finding(
            name, f"{module.blocked_by} keeps the module {name} from loading."
        )
    if kernel.installed and kernel.release not in module.built_for:
        return _not_built(kernel, module)
    if logged := sign_in_log(report, gpu, MODULE_SIGNS):
        return logged
    # Unless nouveau is blacklisted, it keeps out a module that is signed too.
    if kernel.secure_boot and name == "nvidia" and (kernel.nouveau_is_blocked or not gpu.kernel_driver):
        message = "Secure Boot is on, and loads the module nvidia only if it is signed with a trusted key."
        return kinds.MODULE_REJECTED.finding(name, message, Action.ENROL_KEY.step())
    return None


def _not_built(kernel: Kernel, module: KernelModule) -> Finding:
    kind, name = kinds.MODULE_NOT_BUILT, module.name
    if kernel.release not in kernel.installed:
        message = f"An upgrade has removed the modules of the running kernel, {kernel.release}."
        return kind.finding(name, message, Action.REBOOT.step(), advice="Reboot into the new kernel.")
    message = f"The running kernel, {kernel.release}, has no module {name}."
    evidence = [f"{release} has it" for release in module.built_for]
    if name == "nvidia" and module.built_for:
        return kind.finding(name, message, Action.BUILD_MODULES.step(), evidence=evidence)
    advice = "Install the package that holds it: " + (
        "NVIDIA's driver." if name == "nvidia" else "on Ubuntu, this kernel's linux-modules-extra."
    )
    return kind.finding(name, message, advice=advice, evidence=evidence)


def version_mismatch(report: Report, gpu: Gpu) -> Finding | None:
    module, library = _kernel(report).nvidia_module_version, _kernel(report).nvidia_library_version
    differ = bool(module and library and module != library)
    if gpu.vendor != "nvidia" or not (differ or (gpu.health and gpu.health.nvml_error == VERSION_MISMATCH)):
        return None
    message = (
        f"NVIDIA's loaded kernel module is version {module or 'unknown'}, and its libraries are "
        f"{library if differ else 'another'}."
    )
    if report.host.container:
        advice = (
            "Remove the image's own copy of NVIDIA's driver. If the host's was upgraded, reboot the host."
        )
        return kinds.VERSION_MISMATCH.finding("nvidia", message, advice=advice)
    return kinds.VERSION_MISMATCH.finding("nvidia", message, Action.REBOOT.step())


def _offers_nothing(report: Report, gpu: Gpu) -> bool:
    """Return whether NVIDIA's driver is installed and offers no card, so that a cause common to all fits."""
    return gpu.vendor == "nvidia" and has_library(report.host, "nvidia") and not offered(report, "nvidia")


def uvm_unavailable(report: Report, gpu: Gpu) -> Finding | None:
    host, node = report.host, report.host.nvidia_uvm
    if not _offers_nothing(report, gpu) or (node and node.access == "open"):
        return None
    if node is None and not host.confinement:
        message = "The kernel module nvidia_uvm, which NVIDIA's OpenCL needs, is not loaded."
        return kinds.UVM_NOT_LOADED.finding("nvidia_uvm", message, Action.MAKE_NVIDIA_NODES.step())
    return without_node(
        host, "nvidia_uvm", "NVIDIA's OpenCL", gpu, node or DeviceNode("/dev/nvidia-uvm", "absent")
    )


def stopped_by_dead_card(report: Report, gpu: Gpu) -> Finding | None:
    """Return the fault of another card, for which NVIDIA's driver offers none at all."""
    others = [each for each in report.host.gpus if each.kernel_driver == "nvidia" and each != gpu]
    faults = (fault(report, each) for each in others for fault in (off_bus, told_by_nvml, sign_in_log))
    dead = (each for each in faults if each and each.kind in (kinds.GPU_OFF_BUS, kinds.GPU_NEEDS_RESET))
    return next(dead, None) if _offers_nothing(report, gpu) else None


def waiting_for_fabric(subject: str) -> Finding:
    message = "The fabric manager has not joined the cards to their NVSwitches, so they cannot compute."
    return kinds.FABRIC_NOT_READY.finding(subject, message, Action.START_SERVICE.step("nvidia-fabricmanager"))


def fabric_manager(report: Report, gpu: Gpu) -> Finding | None:
    kernel, is_ready = _kernel(report), gpu.health.fabric_ready if gpu.health else None
    is_stopped = kernel.nvswitches and not kernel.fabric_manager_runs and _offers_nothing(report, gpu)
    return waiting_for_fabric("nvidia") if is_ready is False or (is_stopped and not is_ready) else None


def stale_uvm(report: Report, subject: str) -> Finding | None:
    """Return the finding that a suspend broke NVIDIA's driver, if the machine has been suspended."""
    if not _kernel(report).suspends:
        return None
    message = "The machine has been suspended, after which nvidia_uvm often stays loaded and no longer works."
    return kinds.BROKEN_BY_SUSPEND.finding(subject, message, Action.RELOAD_MODULE.step("nvidia_uvm"))


def broken_by_suspend(report: Report, gpu: Gpu) -> Finding | None:
    return stale_uvm(report, "nvidia_uvm") if _offers_nothing(report, gpu) else None


def mig_without_instance(report: Report, gpu: Gpu) -> Finding | None:
    if not (gpu.health and gpu.health.mig) or gpu.mig_instances:
        return None
    message = f"The {label(gpu)} is in MIG mode, and this process has no instance of it."
    return kinds.MIG_WITHOUT_INSTANCE.finding(gpu.subject, message)


def mig_instance_withheld(report: Report, gpu: Gpu) -> Finding | None:
    if not (gpu.mig_instances and report.host.confinement and _offers_nothing(report, gpu)):
        return None
    message = (
        f"The {label(gpu)} is in MIG mode, and this {report.host.confinement} has none of its instances."
    )
    advice = "Ask for an instance, and not for the card. `nvidia-smi -L` on the host lists them."
    return kinds.MIG_WITHOUT_INSTANCE.finding(gpu.subject, message, advice=advice)
