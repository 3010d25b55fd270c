"""A limit on the size of files stands in for a full disk, which would need a mount."""

import contextlib
import os
import resource
import subprocess

import pytest

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.store.config_file import save_setting
from linkcode_tui.store.database import Database
from linkcode_tui.store.secrets import save_api_key
from tests.support.hosts import hosted
from tests.support.machine import LINKCODE
from tests.support.waiting import PATIENCE, is_gone, require, until

needs_prlimit = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")


@contextlib.contextmanager
def full_disk(pid, room=0):
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


def refusal(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done
    return done.stderr


def stored_texts(machine, thread):
    with contextlib.closing(Database(machine.paths.database)) as database:
        return [it.text for it in database.items(thread.id, 0, 99) if it.kind != "notice"]


@pytest.fixture
def database(machine):
    machine.paths.create()
    Database(machine.paths.database).close()
    return machine.paths.database


def test_a_start_on_a_full_disk_says_so(database):
    before = database.read_bytes()
    assert "Free some disk space" in refusal("sh", "-c", 'ulimit -f 0; exec "$0" list', LINKCODE)
    assert database.read_bytes() == before


@pytest.mark.parametrize("locked", [".", "linkcode.db"])
def test_a_read_only_folder_or_file_says_so_and_works_once_mended(machine, database, locked):
    before, path = database.read_bytes(), machine.paths.data / locked
    mode = path.stat().st_mode
    # Root obeys modes once it lacks this capability.
    obeying = [] if os.getuid() else [require("setpriv"), "--bounding-set=-dac_override"]
    path.chmod(mode & 0o555)
    try:
        assert "writable" in refusal(*obeying, LINKCODE, "list")
    finally:
        path.chmod(mode)
    assert database.read_bytes() == before
    assert not [*machine.paths.data.glob("linkcode.db-*")]


@needs_prlimit
def test_settings_and_keys_stay_whole(tmp_path):
    config, secrets = tmp_path / "config.toml", tmp_path / "secrets.toml"
    config.write_text("# Mine\n")
    save_api_key(secrets, "claude", "old")
    with full_disk(os.getpid()):
        with pytest.raises(LinkCodeError, match="Free some disk space"):
            save_setting(config, ["theme"], "light")
        with pytest.raises(LinkCodeError, match="Free some disk space"):
            save_api_key(secrets, "claude", "new")
    assert config.read_text() == "# Mine\n" and '"old"' in secrets.read_text()


@needs_prlimit
async def test_a_disk_that_fills_under_a_window_is_told_and_loses_nothing(ui, machine):
    await ui.send(f"drip {machine.home / 'enough'}")
    await ui.shows("│ drip")
    with full_disk(os.getpid()):
        await ui.until(lambda: "Cannot use" in "".join(ui.lines))
        machine.write("enough", "")
        await ui.reaches("idle")
        await ui.paste('say "kept"')
        await ui.press("enter")
        await ui.until(lambda: ui.app._notifications and ui.draft == 'say "kept"')
    await ui.turn("")
    await ui.until(lambda: ui.app.window.local.overview.storage_error is None)
    assert [text.split()[0] for text in stored_texts(machine, ui.thread)] == [
        *("drip", "drip", "say", "kept")
    ]


@needs_prlimit
async def test_a_message_that_does_not_fit_is_refused_before_it_is_sent(machine, other):
    async with hosted(machine) as client:
        draft = await client.environment.create_draft(str(machine.project))
        with full_disk(os.getpid(), room=1 << 20), pytest.raises(LinkCodeError, match="Free some"):
            await client.send("long " * 400_000, draft)
        assert await client.environment.thread(draft.id) == draft
        assert await client.texts(await client.turn('say "fits"', draft)) == ['say "fits"', "fits"]


@needs_prlimit
def test_run_tells_of_an_unstored_turn_and_the_host_stays_to_store_it(machine, other):
    command = [LINKCODE, "run", f"drip {machine.home / 'enough'}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    run = subprocess.Popen(command, cwd=machine.project, **pipes)
    printed = run.stdout.readline()
    host = machine.host()
    with full_disk(host.pid):
        printed += b"".join(run.stdout.readline() for _ in range(10))
        machine.write("enough", "")
        rest, told = run.communicate(timeout=PATIENCE)
        assert run.returncode == 1 and b"not stored yet" in told
    until(lambda: is_gone(host.pid))
    [thread] = Database(machine.paths.database).threads()
    assert stored_texts(machine, thread)[1].split() == (printed + rest).decode().split()
