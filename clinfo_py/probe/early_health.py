"""A card's health, read while the drivers load: starting NVML takes a third as long as they do."""

import threading

from ..protocol import ReadHealth
from ..report import Health, Host
from .faults import Fault
from .supervisor import Line, Site


class EarlyHealth:
    def __init__(self, host: Host) -> None:
        usable = (gpu for gpu in host.gpus if gpu.kernel_driver == "nvidia" and gpu.can_be_opened)
        self._address = next((gpu.address for gpu in usable), None)
        self._reader: threading.Thread | None = None
        self._outcome: Health | Fault | None = None

    def start(self, site: Site) -> None:
        def read(address: str) -> None:
            try:
                self._outcome = Line(site, address).call(ReadHealth(address, "nvidia"))
            except Fault as fault:
                self._outcome = fault

        if self._address:
            self._reader = threading.Thread(target=read, args=(self._address,), daemon=True)
            self._reader.start()

    def wait(self) -> None:
        if self._reader:
            self._reader.join()

    def outcome_for(self, address: str | None) -> Health | Fault | None:
        self.wait()
        return self._outcome if address == self._address else None
