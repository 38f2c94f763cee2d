"""The rule about trials that failed."""

from collections.abc import Iterator

from ..catalogue.trials import TRIALS
from ..report import Finding, Report, kinds
from .rule import rule


@rule()
def failed_trials(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        for name, trial in device.trials.items():
            if trial.outcome != "failed":
                continue
            kind = TRIALS[name].failure if name in TRIALS else kinds.DEVICE_FAILED
            # A fault has a finding of its own. So has the cause of a trial without a kind, if there is any.
            if report.works(device) or not (trial.is_fault or kind is kinds.DEVICE_FAILED):
                yield kind.finding(device.id, f"{name}: expected to pass, found {trial.detail}.")
