"""Promises about the code's shape that its linters do not check by themselves."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from linkcode_tui.client.operations import OPERATIONS
from linkcode_tui.host.api.caller import OPEN_TO_AGENTS
from linkcode_tui.host.server.clients import Clients
from linkcode_tui.host.services import Services
from linkcode_tui.model.errors import LinkCodeError


@pytest.fixture
async def services(machine):
    machine.configure()
    yield (services := Services(machine.paths, "tag", ""))
    await services.shut_down()


async def test_the_host_has_each_operation_once_and_as_it_is_declared(services):
    implemented = [
        (name, inspect.signature(method))
        for group in services.operations_for(None)
        for name, method in vars(type(group)).items()
        if not name.startswith("_")
    ]
    declared = [(name, inspect.signature(method)) for name, method in OPERATIONS.items()]
    assert sorted(implemented) == sorted(declared)


async def test_an_operation_that_is_not_marked_is_refused_to_an_agent(services, tmp_path):
    agent = Clients(services, tmp_path / "link", lambda: None).admit(is_agent=True)
    unmarked = OPERATIONS.keys() - OPEN_TO_AGENTS
    assert {"answer", "trust", "commit", "push", "rewind", "set_api_key", "run_shell"} <= unmarked
    for operation in unmarked:
        with pytest.raises(LinkCodeError, match="started by an agent cannot"):
            await agent.call(operation, {})


def test_a_misspelt_field_or_an_impossible_status_fails_mypy(tmp_path):
    (program := tmp_path / "wrong.py").write_text(
        "from dataclasses import replace\n"
        "from linkcode_tui.model.thread.life import Life\n"
        "from linkcode_tui.model.thread.record import Filing\n"
        "replace(Filing(0, 0), setled=True)\n"
        "replace(Life(), phase='nonsense')\n"
        "Filing(0, 0).settled = True\n"
    )
    command = [sys.executable, "-m", "mypy", program]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert re.findall(r"wrong.py:(\d): error", done.stdout) == ["4", "5", "6"]


def test_a_client_imports_none_of_the_host():
    program = "import sys, linkcode_tui.client.mirror, linkcode_tui.client.ssh; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "linkcode_tui.client.environment" in loaded
    assert not [name for name in loaded if name.startswith("linkcode_tui.host")]
