"""A machine made of folders, on which the installed command runs."""

import json
import os
import pty
import subprocess
import sys
import termios
import uuid
from functools import cached_property
from pathlib import Path

from . import icd, runtimes

COMMAND = str(Path(sys.executable).with_name("clinfo-py"))
PATIENCE = 120
VENDOR_IDS = {"nvidia": 0x10DE, "amd": 0x1002, "intel": 0x8086, "aspeed": 0x1A03}
KERNEL_DRIVERS = {"nvidia": "nvidia", "amd": "amdgpu", "intel": "i915", "aspeed": "ast"}

TYPE, VENDOR_ID, COMPUTE_UNITS, CLOCK, MAX_ALLOCATION, MEMORY = 0x1000, 0x1001, 0x1002, 0x100C, 0x1010, 0x101F
COMPILER, QUEUE_PROPERTIES, NAME, DRIVER_VERSION = 0x1028, 0x102A, 0x102B, 0x102D
PROFILE, VERSION, EXTENSIONS, UUID, PCI_BUS_INFO = 0x102E, 0x102F, 0x1030, 0x106A, 0x410F


def cards(vendor, *buses):
    """The arguments for a driver that offers one card on each of these buses."""
    properties = {
        VENDOR_ID: icd.uint(VENDOR_IDS[vendor]),
        NAME: icd.text(f"{vendor} card"),
        EXTENSIONS: icd.text("cl_khr_fp64 cl_khr_pci_bus_info cl_khr_device_uuid"),
    }
    for index, bus in enumerate(buses):
        properties[index, PCI_BUS_INFO] = b"".join(map(icd.uint, (0, bus, 0, 0)))
        properties[index, UUID] = bytes([0xA0 + bus]) * 16
    return {"devices": len(buses), "properties": properties}


def address(bus):
    return f"0000:{bus:02x}:00.0"


class Result:
    def __init__(self, status, stdout, stderr):
        self.status, self.stdout, self.stderr = status, stdout, stderr
        assert "Traceback" not in stderr + stdout, stderr + stdout

    def __repr__(self):
        is_json = self.stdout.startswith("{")
        return (
            f"status {self.status}\n{self.report.get('findings') if is_json else self.stdout}\n{self.stderr}"
        )

    @cached_property
    def report(self):
        return json.loads(self.stdout, parse_constant=lambda name: 1 / 0)

    @property
    def devices(self):
        return [device for platform in self.report["platforms"] for device in platform["devices"]]

    def device(self, name):
        (found,) = (device for device in self.devices if device["name"] == name)
        return found

    def codes(self, severity):
        return {finding["code"] for finding in self.report["findings"] if finding["severity"] == severity}

    def finding(self, code):
        found = [finding for finding in self.report["findings"] if finding["code"] == code]
        assert found, self
        return found[0]

    def assert_refused(self, *words):
        assert (self.status, self.stdout, self.stderr.count("\n")) == (2, "", 1), self
        assert all(word in self.stderr for word in words), self


class Machine:
    command = COMMAND
    # How a finding words each fatal action of the test driver.
    CRASH, ABORT, OVERFLOW, TRAP = "SIGSEGV", "SIGABRT", "SIGSEGV", "SIG"

    def __init__(self, folder, test_driver, cache):
        self.folder, self._test_driver = folder, test_driver
        self.vendors, self.root, self.temporary = (folder / name for name in ("vendors", "root", "tmp"))
        for each in (self.vendors, self.root, self.temporary):
            each.mkdir()
        self._mark = uuid.uuid4().hex
        self._gpus = 0
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(folder),
            "TMPDIR": str(self.temporary),
            "LANG": "C.UTF-8",
            "XDG_CACHE_HOME": str(cache),
            "OCL_ICD_VENDORS": f"{self.vendors}/",
            "CLINFO_PY_ROOT": str(self.root),
            "TEST_MARK": self._mark,
            "LD_LIBRARY_PATH": f"{folder}/lib:{folder}/nvml",
        }
        (folder / "lib").mkdir()
        if runtimes.LOADER:
            (folder / "lib/libOpenCL.so.1").symlink_to(runtimes.LOADER)

    def register(self, name, entry):
        (self.vendors / f"{name}.icd").write_bytes(os.fsencode(entry))

    def subject(self, name):
        """What findings call a registered driver."""
        return f"{name}.icd"

    def path(self, path):
        """A path as this machine's system writes it."""
        return str(path)

    def add_runtime(self, name="any"):
        self.register(name, f"{runtimes.library(name)}\n")
        if name == "rusticl":
            self.env["RUSTICL_ENABLE"] = "llvmpipe"

    def backend(self, name):
        return runtimes.library(name)

    def make_driver(self, name, *faults, folder=None, backend="any", properties=None, **settings):
        # Small buffers keep the benchmarks quick.
        properties = {MAX_ALLOCATION: icd.ulong(2 << 20), **(properties or {})}
        backend = self.backend(backend)
        folder = folder or self.folder
        return icd.install(
            self._test_driver, folder, name, backend=backend, faults=faults, properties=properties, **settings
        )

    def add_driver(self, name, *faults, **settings):
        library = self.make_driver(name, *faults, **settings)
        self.register(name, f"{library}\n")
        return library

    def add_embedded_runtime(self):
        self.make_driver(
            "intelocl", folder=self.root / sys.prefix[1:] / "lib", properties={TYPE: icd.ulong(2)}
        )

    def add_nvml(self, *gpus, fault=None):
        icd.install_nvml(self.folder, gpus, fault)

    def write(self, path, text=""):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")
        return file

    def add_gpu(self, vendor, bus, *, has_node=True, kernel_driver="usual"):
        """Put a card on the bus, and return its device node."""
        card = f"/sys/bus/pci/devices/{address(bus)}"
        self.write(f"{card}/class", "0x030000")
        folder = self.write(f"{card}/vendor", hex(VENDOR_IDS[vendor])).parent
        number, self._gpus = self._gpus, self._gpus + 1
        if kernel_driver is None:
            return None
        driver = KERNEL_DRIVERS[vendor] if kernel_driver == "usual" else kernel_driver
        (folder / "driver").symlink_to(f"../../drivers/{driver}")
        if driver == "nvidia":
            self.write(f"/proc/driver/nvidia/gpus/{address(bus)}/information", f"Device Minor: \t {number}")
            nodes = [f"/dev/nvidia{number}", "/dev/nvidiactl", "/dev/nvidia-uvm"]
        else:
            self.write(f"{card}/drm/renderD{128 + number}/dev")
            nodes = [f"/dev/dri/renderD{128 + number}", "/dev/kfd"]
        files = [self.write(node) for node in nodes if has_node]
        return files[0] if files else None

    def run(self, *arguments, **options):
        return self.execute(self.command, *arguments, **options)

    def json(self, *arguments, **options):
        return self.run(*arguments, "--json", **options)

    def shell(self, script):
        return self.execute("bash", "-o", "pipefail", "-c", script)

    def execute(self, *command, stdin=b"", unprivileged=False):
        if unprivileged and os.geteuid() == 0:
            # Root without this power is bound by file modes, and can still reach the interpreter.
            command = (runtimes.tool("setpriv"), "--bounding-set=-dac_override", *command)
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, input=stdin, capture_output=True, timeout=PATIENCE
        )
        return Result(done.returncode, done.stdout.decode(), done.stderr.decode())

    def start(self, *arguments, **streams):
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | streams
        return subprocess.Popen([self.command, *arguments], env=self.env, cwd=self.folder, **streams)

    def on_terminal(self, *arguments, columns=80):
        """Everything that the command writes to a terminal."""
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (50, columns))
        self.env.setdefault("TERM", "xterm-256color")
        with self.start(*arguments, stdin=terminal, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            output = b""
            try:
                while chunk := os.read(screen, 65536):
                    output += chunk
            except OSError:
                pass
        os.close(screen)
        return Result(process.returncode, output.decode().replace("\r\n", "\n"), "")

    def processes(self):
        """Those that were started on this machine and still run."""

        def is_ours(folder):
            try:
                return self._mark.encode() in (folder / "environ").read_bytes()
            except OSError:
                return False

        return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if is_ours(folder)]
