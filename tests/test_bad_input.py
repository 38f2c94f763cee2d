import os

import pytest


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("bench --device banana", ["banana", "P:D"]),
        ("list --device 0:0,", ["''", "P:D"]),
        ("list --type gpus", ["Did you mean gpu"]),
        ("bench --size 0", ["0 B", "4 KiB to 2 MiB"]),
        ("bench --size 9TiB", ["9 TiB", "4 KiB to 2 MiB"]),
        ("bench --size=-1", ["-1", "512M"]),
        ("bench --size 1,5G", ["1,5G"]),
        ("bench --test raed", ["Did you mean read"]),
        ("bench --time nan", ["nan", "above 0"]),
        ("bench --plot curve.gif", [".svg or .png"]),
        ("bench --sweep --test fp32", ["fp32"]),
        ("list --timeout 0", ["--timeout", "above 0"]),
        ("list --json --plain", ["--json and --plain"]),
        ("list --jsno", ["--json", "list --help"]),
        ("lsit", ["list"]),
        ("check --min-devices two", ["whole number"]),
        ("check --tolerance 0.1", ["ambiguous", "10%"]),
        ("check --memory 150%", ["0% to 100%"]),
        ("check --memory 2TiB", ["4 KiB to 1 GiB"]),
        ("check --require memroy>=8GiB", ["Did you mean memory"]),
        ("check --baseline absent.json", ["absent.json", "No such file"]),
        ("pick --by speed", ["flops, memory, bandwidth"]),
        ("diff", ["OLD"]),
        ("--json bench", ["command before its options"]),
        ("check --memory 50", ["50%"]),
        ("check --junit {hostname}.xml", ["only {host}"]),
        ("fleet absent", ["absent", "No such file"]),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_output_alone(machine, arguments, words):
    machine.add_driver("one")
    kept = machine.folder / "kept.txt"
    kept.write_text("precious")
    machine.run(*arguments.split(), "-o", kept).assert_refused(*words)
    assert kept.read_text() == "precious"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent/out.json", "does not exist"),
        ("vendors", "folder"),
        ("locked/out.json", "denied"),
        ("kept", "read-only"),
    ],
)
def test_an_unwritable_output_is_refused_before_any_work(machine, name, cause):
    log = machine.add_driver("one", "log-contexts").with_suffix(".so.contexts")
    (machine.folder / "locked").mkdir(mode=0o555)
    (machine.folder / "kept").touch(mode=0o444)
    machine.run("bench", "-o", name, unprivileged=True).assert_refused(name, cause)
    assert not log.exists()


def test_an_input_is_never_overwritten(machine):
    machine.add_driver("one")
    machine.run("list", "-o", "saved.json")
    machine.run("list", "--from", "saved.json", "-o", "./saved.json").assert_refused("also reads")


def test_a_write_that_fails_halfway_leaves_the_old_file(machine):
    machine.add_driver("one")
    (machine.folder / "out.json").write_text("precious")
    machine.run("dump")
    machine.shell(
        "trap '' XFSZ; ulimit -f 1; PYTHONDONTWRITEBYTECODE=1 clinfo-py dump -o out.json"
    ).assert_refused("too large")
    assert (machine.folder / "out.json").read_text() == "precious"
    assert list(machine.folder.glob(".out.json*")) == []


def test_a_replaced_file_keeps_its_link_and_mode(machine):
    machine.add_driver("one")
    target, link = machine.folder / "target", machine.folder / "link.json"
    target.touch(mode=0o600)
    link.symlink_to(target)
    assert machine.run("list", "-o", link).stdout == ""
    assert (link.is_symlink(), target.stat().st_mode & 0o777, target.read_text()[0]) == (True, 0o600, "{")


def test_host_in_the_name_makes_a_file_for_this_node(machine):
    machine.add_driver("one")
    machine.run("list", "-o", "reports/{host}.json")
    assert [file.name for file in (machine.folder / "reports").iterdir()] == [f"{os.uname().nodename}.json"]


def test_a_full_standard_output_is_an_error(machine):
    machine.add_driver("one")
    machine.shell("clinfo-py list > /dev/full").assert_refused("No space left")


def test_an_output_sent_to_a_stream_keeps_the_log_behind_it(machine):
    machine.add_driver("one")
    machine.shell("(echo before; clinfo-py list -o /dev/stdout; echo after) > log")
    assert (machine.folder / "log").read_text().splitlines()[0::3] == ["before", "after"]


def test_one_output_that_fails_does_not_take_the_others_with_it(machine):
    machine.add_driver("one")
    machine.run("check", "--junit", "/dev/full", "--prometheus", "a.prom", "-o", "a.json").assert_refused(
        "--junit"
    )
    assert all((machine.folder / name).stat().st_size for name in ("a.prom", "a.json"))


def test_fleet_does_not_write_among_the_reports_that_it_reads(machine):
    machine.shell(
        "clinfo-py list -o reports/node.json 2>/dev/null; clinfo-py fleet reports -o reports/node.json"
    ).assert_refused("reads")


def test_an_argument_that_is_not_text_still_gives_json(machine):
    machine.add_driver("one")
    assert machine.json("list", "-d", b"name:\xff", "--redact").codes("warning") == {"no-match"}
