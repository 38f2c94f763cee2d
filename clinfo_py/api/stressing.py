"""The function behind `stress`."""

from collections.abc import Callable, Sequence
from functools import partial

from ..defaults import STRESS_TIME, TIMEOUT
from ..errors import UsageError
from ..probe import sizing
from ..probe.stressing import DeviceLoad, run_together
from ..report import Device, Report
from ..report.stress import SMALLEST_MEMORY
from ..rules import replay, stress_plan, verdict
from ..rules.selection import narrow, parse_selection
from ..rules.suitability import Needs
from ..units import format_size, parse_seconds, split_quantity
from .arguments import (
    DeviceSelectors,
    Progress,
    Seconds,
    Source,
    Strings,
    opened,
    parse_amount,
    refuse_live_options,
)
from .probing import diagnosed, start_probe
from .second_readings import take_second_readings

LONGEST_RUN = 30 * 86400
TEMPERATURES = (20, 150)


def stress(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    time: Seconds | None = None,
    memory: int | str | None = None,
    max_temperature: float | str | None = None,
    keep_going: bool = False,
    source: Source | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
    watch: Callable[[Report], None] | None = None,
) -> Report:
    """Load all selected devices at once, and check every result. The result's `passed` is the verdict.

    `watch` gets the report so far, in which a device that is still running counts as interrupted. It is
    called before the load, about once a second during it, and once more if an exception such as
    KeyboardInterrupt ends it. With `source`, nothing is loaded, and that saved run is returned.
    """
    selection = parse_selection(devices, types)._replace(wants_hardware=True)
    if source is not None:
        refuse_live_options(time=time, memory=memory, max_temperature=max_temperature, keep_going=keep_going)
        return replay.replayed(opened(source), selection, replay.STRESS)
    seconds = parse_seconds(STRESS_TIME if time is None else time, "--time", LONGEST_RUN)
    amount = None if memory is None else parse_amount(memory)
    if isinstance(amount, int) and amount < SMALLEST_MEMORY:
        raise UsageError(f"--memory {memory} is too little. Give at least {format_size(SMALLEST_MEMORY)}.")
    maximum = None if max_temperature is None else _parse_temperature(max_temperature)
    terms = verdict.Terms(selection, Needs(), 0, None, 0, strict=False, allow_busy=False, trials=())

    with start_probe("stress", "applicable", timeout, progress) as machine:
        probes = machine.discover(
            lambda report: stress_plan.devices_to_load(report, selection), slow_health=True
        )
        machine.examine(probes)
        take_second_readings(machine, probes)
        is_named = bool(selection.selectors)
        examined = [probe.device for probe in probes]
        with_limits = partial(stress_plan.with_limits, hottest=maximum)
        loads = [
            DeviceLoad(
                each,
                stress_plan.first_record(each.device, examined, seconds, is_named=is_named),
                with_limits,
                keep_going,
            )
            for each in probes
        ]
        sizes = _memory_sizes([load.probe.device for load in loads if load.is_open], amount)

        def judged(make_report: Callable[[], Report]) -> Report:
            for load in loads:
                load.publish()
            chosen = [probe.device for probe in probes]
            return verdict.judge(narrow(diagnosed(make_report()), selection, chosen), terms)

        def show() -> None:
            if watch and loads:
                watch(judged(machine.report))

        def prepare(load: DeviceLoad) -> None:
            device = load.probe.device
            load.prepare(stress_plan.mix_for(device, examined), sizes[device.id], may_shrink=amount is None)

        try:
            show()
            machine.supervisor.side_by_side(prepare, [load for load in loads if load.is_open])
            run_together([load for load in loads if load.is_open], machine.supervisor, show)
            return judged(machine.finish)
        except BaseException:
            machine.supervisor.close()
            show()
            raise


def _parse_temperature(value: float | str) -> float:
    quantity, (lowest, highest) = split_quantity(str(value)), TEMPERATURES
    if quantity and quantity[1].lstrip("°") in {"", "c", "degc"} and lowest <= quantity[0] <= highest:
        return quantity[0]
    raise UsageError(
        f"--max-temperature {value!r} is not from {lowest} to {highest} degrees Celsius. "
        "Write it like 85 or 85C."
    )


def _memory_sizes(devices: Sequence[Device], amount: int | float | None) -> dict[str, int]:
    """Return the bytes to test on each device. Those that draw on the same memory divide it."""

    def sharers(device: Device) -> int:
        if device.is_discrete:
            return sum(other.hardware == device.hardware for other in devices)
        return sum(not other.is_discrete for other in devices)

    if not isinstance(amount, int):
        return {each.id: sizing.memory_test_size(each, amount) // sharers(each) for each in devices}
    for device in devices:
        sizing.checked_memory_test_size(amount * sharers(device), [device])
    return {each.id: amount for each in devices}
