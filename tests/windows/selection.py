"""Which tests run in the Wine leg. Those of this folder run only there.

A command costs several times as much under Wine, so the leg takes the tests of faults, lifecycle and
files, and a choice from the others. Tests that are named on the command line run in place of those.
"""

import re

import pytest

from ..icd import FOR_WINDOWS

# Each is a pattern for the ids of tests.
CHOSEN = (
    r"tests/windows/",
    r"test_(faults|lifecycle|output_files|stale_success|bad_input)\.py",
    r"test_list\.py::.*(table_shows|failed_device|only_on_selected)",
    r"test_dump\.py::.*(tables_have|image_formats)",
    r"test_check\.py::.*(the_deadline|zero_devices|stuck_bit)",
    r"test_doctor\.py::.*(short_all_clear|offered_twice)",
    r"test_bench\.py::.*(default_set)",
    r"test_windows_reports\.py::.*(beside_itself)",
    r"test_quirks\.py::.*(text_stays_text|numpy_py)",
    r"test_saved\.py::.*(opens_whole|as_people_save)",
    r"test_stress\.py::.*(each_failing_card|killing_the_command)",
    r"test_selftest\.py::.*(first_screen)",
    r"test_health\.py::.*(nvml_is_matched|held_to_a_deadline)",
)
# Of those, the cases that are like others, and run only when their file is named.
ALIKE = (
    r"the_healthy_device\[(\w+-(devices|queue)|(abort|exit)-(property|build|wait)|hang-(property|build))",
    r"error_code_is_named.*at (devices|queue|out-of-order-queue|wait|release)-",
    r"beside_a_broken_driver.*-0\]|only_that_property.*(IMAGE|EXTENSIONS)|given_up_on\[hang|all_usable\[2",
    r"no_file_can_have.*COM1|windows_hides.*(trap at load|overflow at exit)",
    r"sixteen_at_once|one_line_and_leaves.*\[(bench|check)",
    r"refusal_is_recorded.*\[check --(req|min|base|json)",
    r"text_stays_text\[(dump|bench|check|doctor)|stuck_bit_is_located\[1",
)
# By what they need that Windows or Wine lacks.
LEFT_OUT = {
    "signals": r"signalled_command.*-(130|143)|storm_of_signals|suspended_command",
    "ulimit": r"cannot_grow|fails_halfway|an_empty_file|unexpected_failure|tight_limit|temporary_folder",
    "owners and modes": r"another_users|locked_folder|keeps_its_link_and_mode|unwritable_output",
    "links and FIFOs": r"_of_links|fifo|never_comes",
    "a file of the host as a standard stream": r"stream_keeps_the_log| < a\.xml",
    "a job that ends a process which is still starting": r"signalled_command\[9--9-3",
    "/dev": r"not_inherited|full_standard|/dev/full|fails_does_not_take",
    ".icd files and bytes in arguments": r"pyopencls_loader_too|not_text",
}


def pytest_ignore_collect(collection_path):
    return True if collection_path.parent.name == "windows" and not FOR_WINDOWS else None


def pytest_collection_modifyitems(config, items):
    if not FOR_WINDOWS:
        return
    are_named = config.args_source is pytest.Config.ArgsSource.ARGS
    wanted = "" if are_named else "|".join(CHOSEN)
    left_out = "|".join([*LEFT_OUT.values(), *(() if are_named else ALIKE)])
    kept = [each for each in items if re.search(wanted, each.nodeid) and not re.search(left_out, each.nodeid)]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept
