"""Writing a file keeps everything about it but its content, and never wipes a log."""

import os

import pytest

from . import runtimes

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")


@pytest.fixture
def command(saved_check):
    return f"clinfo-py list --from {saved_check}"


@as_root
@pytest.mark.parametrize("powers", ["+chown", "-chown,-dac_override,-fowner"])
def test_another_users_file_keeps_its_owner_group_and_mode(machine, command, powers):
    file = machine.folder / "out"
    file.write_text("old " * 1000)
    os.chown(file, 1234, 5678)
    file.chmod(0o646)
    result = machine.shell(f"{runtimes.tool('setpriv')} --bounding-set={powers} {command} -o out")
    found = file.stat()
    assert (result.status, found.st_uid, found.st_gid, found.st_mode & 0o777) == (0, 1234, 5678, 0o646)
    assert (file.read_text(), list(machine.folder.glob(".out*"))) == (machine.shell(command).stdout, [])


def test_every_hard_link_gets_the_new_content(machine, command):
    machine.shell(f"echo old > out; ln out twin; {command} -o out")
    assert (machine.folder / "twin").read_text() == machine.shell(command).stdout


def test_a_hard_linked_file_that_cannot_grow_keeps_its_content(machine, command):
    machine.shell(f"echo old > out; ln out twin; ulimit -f 1; {command} --json -o out").assert_refused(
        "large"
    )
    assert (machine.folder / "twin").read_text() == "old\n"


def test_a_writable_file_in_a_locked_folder_is_written(machine, command):
    machine.shell("mkdir locked; touch locked/out; chmod 555 locked")
    machine.run(*command.split()[1:], "-o", "locked/out", unprivileged=True)
    assert (machine.folder / "locked/out").read_text() == machine.shell(command).stdout


@pytest.mark.parametrize(
    "target", ["/dev/stdout", "/dev/stderr", "/proc/self/fd/1", "/dev/fd/7", "/proc/$$/fd/7", "log"]
)
def test_a_chain_of_links_to_a_stream_keeps_the_log(machine, command, target):
    machine.shell(
        f"ln -s {target} second; ln -s second first; exec >> log 2>&1 7>&1; "
        f"echo before; {command} -o first; echo after"
    )
    assert (machine.folder / "log").read_text() == f"before\n{machine.shell(command).stdout}after\n"


def test_a_descriptor_that_was_not_inherited_is_refused(machine):
    machine.run("list", "-o", "/dev/fd/4").assert_refused("/dev/fd/4")


def test_a_circle_of_links_is_refused(machine, command):
    machine.shell(f"ln -s a b; ln -s b a; {command} -o a").assert_refused("symbolic links")
