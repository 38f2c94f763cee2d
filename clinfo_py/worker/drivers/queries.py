"""Asking a platform or a device for its properties."""

from collections.abc import Collection
from ctypes import c_void_p, sizeof
from typing import Any

from ...properties.decode import MalformedReply, decode
from ...properties.query import Query
from ...properties.status_codes import error_name
from ...properties.table import DEVICE_QUERIES, PLATFORM_QUERIES
from ...protocol import Answer, AskProperties
from ..channel import emit
from ..failures import Refused
from . import loading, opencl


class PropertiesSoFar(dict[str, Any]):
    """The properties that are known. It notices when a condition reads one that the driver failed to give."""

    def __init__(self, properties: dict[str, Any], failed: Collection[str]) -> None:
        super().__init__(properties)
        self.failed = set(failed)
        self.in_doubt = False

    def get(self, name: str, default: Any = None) -> Any:
        self.in_doubt |= name in self.failed
        return super().get(name, default)


def ask_properties(task: AskProperties) -> None:
    if task.device is None:
        queries, call, handle = PLATFORM_QUERIES, "clGetPlatformInfo", loading.platforms()[task.platform]
    else:
        queries, call, handle = DEVICE_QUERIES, "clGetDeviceInfo", loading.devices(task.platform)[task.device]
    get = opencl.function(call)
    known = PropertiesSoFar(task.known, task.failed)
    for query in queries:
        wanted = task.depth != "summary" or query.name in task.summary
        if not wanted or query.name in known or query.name in task.failed:
            continue
        known.in_doubt = False
        applies = task.depth == "all" or query.applies(known)
        # Where the condition cannot be judged, asking keeps one lost property from taking others with it.
        if not applies and not known.in_doubt:
            continue
        try:
            reply = opencl.read_info(call, get, handle, query.id, detail=query.name, size=_size(query, known))
            known[query.name] = decode(query, reply)
        except (Refused, MalformedReply) as error:
            if applies:
                known.failed.add(query.name)
                cause = error_name(error.code) if isinstance(error, Refused) else f"malformed: {error}"
                emit(Answer(query.name, error=cause))
        else:
            emit(Answer(query.name, known[query.name]))


def _size(query: Query, known: PropertiesSoFar) -> int:
    """Return the size of the one reply for which AMD's driver will not tell it, and otherwise 0."""
    if query.name != "CL_DEVICE_P2P_DEVICES_AMD":
        return 0
    return int(known.get("CL_DEVICE_NUM_P2P_DEVICES_AMD", 0)) * sizeof(c_void_p)
