import os
from unittest import mock

import pytest

from linkcode_tui.host.server.local import LocalMachine
from tests.support.in_process import Commands
from tests.support.machine import ACP_AGENT, Machine
from tests.support.terminals import Pty, Tmux
from tests.support.ui import end_host, opened

_TEST_RUN_VARIABLES = ("CI", "PYTEST_CURRENT_TEST", "TEXTUAL_SNAPSHOT_TEMPDIR")


@pytest.fixture
def machine(tmp_path, caplog):
    """The app in this process sees the same clean environment as the commands that it starts."""
    machine = Machine(tmp_path)
    kept = {name: os.environ[name] for name in _TEST_RUN_VARIABLES if name in os.environ}
    with mock.patch.dict(os.environ, machine.variables | kept, clear=True):
        yield machine
    machine.close()
    assert "Traceback" not in machine.log or machine.expects_tracebacks, machine.log
    records = [*caplog.get_records("setup"), *caplog.get_records("call"), *caplog.records]
    raised = [record.getMessage() for record in records if record.exc_info]
    assert not raised or machine.expects_tracebacks, raised


@pytest.fixture
def model(machine):
    return machine.model


@pytest.fixture
async def ui(machine):
    async with opened(machine) as ui:
        yield ui


@pytest.fixture
def in_process(machine):
    """`machine.cli` runs its commands in this process, on a host that outlasts each."""
    local = LocalMachine(machine.paths)
    machine.run_command = Commands(local)
    yield
    end_host(local)


@pytest.fixture
def other(machine):
    """New threads get the small ACP agent, which starts at once and misbehaves on demand."""
    machine.configure('default_agent = "other"', other=ACP_AGENT)


@pytest.fixture
def tmux(machine):
    terminal = Tmux(machine)
    yield terminal
    terminal.close()


@pytest.fixture
def window(machine):
    """Opens the app on a pty."""
    terminals = []

    def open_window(*arguments, **options):
        terminals.append(Pty(machine, *arguments, **options))
        return terminals[-1]

    yield open_window
    for terminal in terminals:
        terminal.hang_up()
