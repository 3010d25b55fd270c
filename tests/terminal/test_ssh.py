"""A second machine, reached through the system's ssh and a real sshd."""

import contextlib

import pytest

from tests.support.agents import PNG, Claude
from tests.support.machine import Machine
from tests.support.repositories import commit_files, git
from tests.support.sshd import Sshd
from tests.support.ui import opened
from tests.support.waiting import until


@pytest.fixture
def remote(machine, tmp_path_factory):
    with contextlib.closing(Machine(tmp_path_factory.mktemp("remote"))) as remote:
        yield remote
    assert "Traceback" not in remote.log, remote.log


@pytest.fixture
def sshd(machine, remote):
    with contextlib.closing(Sshd(machine, remote)) as sshd:
        yield sshd


async def open_remote_thread(ui, title):
    await ui.shows("devbox  shop")
    await ui.run(title)
    await ui.until(lambda: ui.app.window.current.mirror.name == "devbox")


def test_commands_act_there_with_its_login_environment_and_none_of_ours(sshd, machine, remote):
    remote.write(".profile", "echo Welcome; export PLACE=there")
    machine.write("lc/secrets.toml", '[api_keys]\nclaude = "sk-ant-made-up-stays-here"')
    there = ["--env", "devbox"]
    prompt = 'bash: echo "$PLACE $SECRET" > seen'
    thread = machine.json("run", prompt, "--dir", "shop", *there, status=3, SECRET="ours")
    assert "stays-here" not in str([process.environ() for process in remote.agents()])
    assert remote.agents() and remote.model.exchanges[-1].api_key == "made-up-key"
    machine.cli("answer", thread["requests"][0]["id"], "allow", *there)
    assert machine.cli("wait", thread["id"], *there).stdout == "finished\n"
    assert (remote.project / "seen").read_text() == "there \n"
    assert machine.json("list") == [] and len(machine.json("list", *there)) == 1
    until(lambda: not remote.processes(), remote.processes)


def test_an_unknown_host_key_or_a_missing_program_fails_without_a_prompt(sshd, machine):
    sshd.linkcode.unlink()
    assert "environments.devbox.linkcode" in machine.cli("list", "--env", "devbox", status=1).stderr
    sshd.known_hosts.write_text("")
    refusal = machine.cli("list", "--env", "devbox", status=1).stderr
    assert "Host key verification failed. If" in refusal and "Connect" in refusal


async def test_one_window_spans_machines(sshd, machine, remote):
    remote.cli("run", "bash: touch made", status=3)
    async with opened(machine) as ui:
        await ui.turn("say: local")
        await ui.shows("devbox  shop", "1 waiting")
        await ui.press("ctrl+g")
        await ui.answer(1, "on devbox")
        await ui.shows("✓ Run   touch made", "@devbox")
        await ui.switch_to("Policy: Accept edits")
        await ui.press("ctrl+n")
        await ui.turn("write: there.txt")
        assert (remote.project / "there.txt").exists() and (remote.project / "made").exists()
        await ui.press("ctrl+t", "r")
        await ui.pick("Renamed")
        await ui.press("x")
        await ui.shows("▪ Renamed")


async def test_a_link_cut_mid_stream_shows_offline_and_catches_up(sshd, machine, remote):
    remote.cli("run", "hold: it", "--background")
    agents = remote.agents()
    async with opened(machine) as ui:
        await open_remote_thread(ui, "hold: it")
        await ui.shows("before it")
        sshd.relay.cut()
        await ui.shows("devbox offline", "Offline", "hold: it")
        await ui.press(*"say: while down", "enter")
        await ui.shows("devbox is offline.")
        assert ui.draft == "say: while down" and remote.agents() == agents

        remote.model.release("it")
        sshd.relay.is_up = True
        await ui.shows(" before it after it ")
        await ui.turn("")
        assert remote.texts({"id": ui.thread.id}) == [
            *("hold: it", "before it after it", "say: while down", "while down")
        ]


async def test_a_message_that_arrived_unacknowledged_is_not_sent_twice(sshd, machine, remote):
    thread = remote.json("run", "say: first")
    async with opened(machine) as ui:
        await open_remote_thread(ui, "say: first")
        await ui.shows("│ first")
        sshd.relay.drops_replies = True
        await ui.press(*"say: once", "enter")
        await ui.until(lambda: remote.model.heard("say: once"))
        await ui.press("ctrl+n")  # hangs on the silent link, and must hold nothing else up
        await ui.press("ctrl+k", "escape")
        sshd.relay.cut()
        await ui.until(lambda: ui.draft == "say: once")
        sshd.relay.is_up = True
        await ui.shows("│ once")
        await ui.until(lambda: ui.draft == "")
        assert remote.texts(thread) == ["say: first", "first", "say: once", "once"]


async def test_a_project_is_one_entry_and_stays_on_the_current_machine(sshd, machine, remote):
    remote.cli(
        "run", "say: a", "--dir", str(remote.repository("api-there", "git@forge.test:Team/api.git"))
    )
    remote.cli(
        "run", "say: b", "--dir", str(remote.repository("docs", "https://forge.test/team/docs"))
    )
    machine.cli(
        "run",
        "say: c",
        "--dir",
        str(machine.repository("api", "https://me:pw@forge.test/team/api")),
    )
    async with opened(machine) as ui:
        await ui.shows("devbox  docs")

        async def move_to(project):
            await ui.press("f5")
            await ui.pick(project)
            await ui.until(lambda: project in ui.thread.directory)
            return ui.app.window.current.mirror.name, ui.thread.directory.rpartition("/")[2]

        await ui.type("my task")
        assert await move_to("api") == ("", "api")
        assert await move_to("docs") == ("devbox", "docs")
        assert await move_to("api") == ("devbox", "api-there")
        await ui.run("Change this task's machine")
        await ui.pick("")
        await ui.until(lambda: ui.thread.directory == str(machine.home / "api"))
        assert ui.draft == "my task"


async def test_an_environment_is_added_from_settings(sshd, machine, remote):
    machine.configure("")
    remote.cli("run", "say: there")
    async with opened(machine) as ui:
        await ui.run("Environments")
        await ui.pick("Add")
        await ui.pick("-oProxyCommand=touch")
        await ui.pick("bad")
        await ui.shows("give one destination")
        await ui.pick("Add")
        await ui.pick("devbox")
        await ui.pick("")
        await ui.pick("devbox")
        await ui.pick("Where linkcode")
        await ui.pick("~/bin/link code")
        await ui.press("escape")
        await ui.shows("say: there")


def test_connect_hands_over_the_terminal_for_a_passphrase(window, machine, remote):
    remote.cli("run", "say: behind a passphrase")
    with contextlib.closing(Sshd(machine, remote, passphrase="open sesame")):
        terminal = window()
        terminal.shows("devbox offline", "Ask permissions")
        terminal.type("\x0bConnect\r")
        terminal.shows("Enter passphrase")
        terminal.type("open sesame\r")
        terminal.shows("say: behind a")


def test_the_app_run_over_ssh_survives_a_cut(sshd, window, machine, remote):
    def log_in():
        command = f"cd {remote.project} && COLORTERM=truecolor '{sshd.linkcode}'"
        return window(program=["ssh", "-t", "devbox", command])

    first = log_in()
    first.shows("Ask permissions")
    first.send("hold: it")
    first.shows("before it")
    agents = remote.agents()
    sshd.relay.cut()
    first.exit_status()
    sshd.relay.is_up = True
    second = log_in()
    second.shows("▸ Running", "before it")
    assert remote.agents() == agents
    remote.model.release("it")
    second.shows("before it after it", "◦ Idle")


async def test_images_files_shell_commands_and_import_reach_the_other_machine(
    sshd, machine, remote
):
    Claude(remote).take_turn_outside("say: written there")
    remote.cli("run", "say: a thread")
    remote.write("shop/only-there.txt", "")
    (image := machine.home / "only-here.png").write_bytes(PNG)
    async with opened(machine) as ui:
        await open_remote_thread(ui, "say: a thread")
        await ui.press(*"!ls", "enter")
        await ui.shows("│     only-there.txt")
        await ui.press(*"@only", "enter")
        await ui.paste(str(image))
        await ui.turn("")
        assert remote.model.heard("iVBORw0KGgo") and remote.model.heard("@only-there.txt")
        await ui.press("f12")
        await ui.shows("say: written there")
        await ui.pick("written")
        await ui.shows("│ written there", "@devbox")


async def test_settling_rules_are_applied_to_all_and_pins_and_search_span_machines(
    sshd, machine, remote
):
    there = remote.json("run", "say: far away")
    remote.configure("settle_after_days = 9")
    async with opened(machine) as ui:
        await ui.turn("say: near")
        await ui.run("Pin thread")
        await ui.shows("devbox  shop")
        await ui.press("ctrl+k", *"far away")
        await ui.shows("  far away ")
        await ui.press("enter")
        await ui.press("ctrl+t", "p", "K")
        await ui.until(lambda: "Pinned" in ui.lines[4] and "far away" in ui.lines[5])

        await ui.run("Settings")
        await ui.pick("General")
        await ui.shows("Settling rules differ on devbox")
        await ui.pick("Apply to all")
        await ui.until(lambda: "Settings → General" in ui.text and "differ" not in ui.text)
        await ui.pick("pull request merges")
        await ui.until(lambda: "settle_on_merge = false" in remote.paths.config_file.read_text())
    assert "settle_after_days = 3" in remote.paths.config_file.read_text()
    assert remote.json("show", there["id"])["pinned"]


async def test_a_remote_worktree_is_reviewed_committed_and_rewound(sshd, machine, remote):
    commit_files(remote, a_txt="one\n")
    there = "--env", "devbox"
    start = "run", "bash: echo two > a.txt", "--dir", "shop", "--worktree", "--policy", "bypass"
    thread = machine.json(*start, *there)
    async with opened(machine) as ui:
        await open_remote_thread(ui, "bash: echo two")
        await ui.shows("1 file changed")
        await ui.press("ctrl+r")
        await ui.shows("1 + two")
        await ui.press("C")
        await ui.pick("Say two")
        await ui.shows("Committed")
    assert git(remote.project, "log", "-1", "--format=%s", thread["branch"]) == "Say two"
    machine.cli("rewind", thread["id"], "1", "--unsure", "--yes", *there)
    assert git(thread["directory"], "diff").endswith("-two\n+one")


def test_a_stopped_host_there_is_named(sshd, machine, remote):
    remote.cli("run", "bash: touch made", status=3)
    host = remote.host()
    host.suspend()
    told = machine.cli("list", "--env", "devbox", status=1).stderr
    assert told.startswith(f"linkcode: On devbox: LinkCode's host, process {host.pid}, is stopped.")
    assert f"kill -KILL {host.pid}" in told and "passphrase" not in told
    host.resume()
    assert len(machine.json("list", "--env", "devbox")) == 1
