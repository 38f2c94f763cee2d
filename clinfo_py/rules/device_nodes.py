"""The finding that a device node is missing or closed, with the options that give it to a container."""

from ..host.libraries import has_library
from ..report import Action, DeviceNode, Finding, Gpu, Host, RemedyStep, kinds


def request_gpus(host: Host, cards: list[Gpu]) -> RemedyStep:
    """Return the step that gives a container or a job these cards, with the nodes that their drivers need."""
    drivers = ("rocm" if gpu.vendor == "amd" and has_library(host, "amd") else gpu.vendor for gpu in cards)
    return Action.REQUEST_GPU.step(*dict.fromkeys(drivers))


def without_node(host: Host, subject: str, owner: str, gpu: Gpu, node: DeviceNode) -> Finding:
    if node.access == "denied":
        kind, message = kinds.DEVICE_NODE_DENIED, f"{owner} needs {node.path}, which this user may not open."
        if node.group in {None, "root"}:
            return kind.finding(
                subject, message, Action.OPEN_NODE_TO_ALL.step(node.path), advice="Let users open it."
            )
        return kind.finding(subject, message, Action.JOIN_GROUP.step(str(node.group)))
    kind, message = (
        kinds.DEVICE_NODE_MISSING,
        f"{owner} needs {node.path}, which is not there for this process.",
    )
    if host.confinement:
        advice = f"Give the {host.confinement} that device."
        return kind.finding(subject, message, request_gpus(host, [gpu]), advice=advice)
    if gpu.vendor == "nvidia":
        return kind.finding(
            subject, message, Action.MAKE_NVIDIA_NODES.step(), advice="Have the driver make it."
        )
    return kind.finding(subject, message, Action.MAKE_NODES.step())
