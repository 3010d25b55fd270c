"""The host behind the commands: its life, its guards and its other clients."""

import asyncio
import fcntl
import json
import socket
import stat
import subprocess
import sys
from pathlib import Path

from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.host.server.lock import HostRecord
from linkcode_tui.model.errors import Outdated
from tests.support.machine import LINKCODE
from tests.support.ui import opened
from tests.support.waiting import is_gone, until

# A host from before threads could be renamed.
OLDER_HOST = """
from linkcode_tui.host.api.organising import Organising
from linkcode_tui.host.api.threads import Threads
del Threads.rename, Organising.retitle
from linkcode_tui.__main__ import main
main()
"""


def serve(machine, *program):
    process = subprocess.Popen([*(program or [LINKCODE]), "serve"], stderr=subprocess.PIPE)
    assert b"Serving" in process.stderr.readline()
    return process


def test_killing_the_host_ends_its_agents_and_the_thread_resumes(machine):
    thread = machine.json("run", "bash: touch up; sleep 1004", "--policy", "bypass", "--background")
    until((machine.project / "up").exists)
    until(lambda: len(machine.texts(thread)) == 2)
    machine.host().kill()
    until(lambda: not machine.processes(), machine.processes)

    shown = machine.json("show", thread["id"])
    assert shown["status"] == "stopped"
    assert shown["items"][-1]["text"] == "Interrupted: LinkCode ended."
    assert all(item.get("status") != "running" for item in shown["items"])
    assert "I recall bash:" in machine.json("run", "recall", "--thread", thread["id"])["reply"]


def test_the_next_host_sweeps_what_outlived_even_the_watchdog(machine):
    machine.cli("run", "bash: touch made", status=3)
    [agent], [watchdog] = machine.agents(), machine.running("linkcode-watchdog")
    agent.suspend()
    watchdog.kill()
    machine.host().kill()
    [thread] = machine.json("list")
    assert (thread["status"], thread["requests"]) == ("stopped", [])
    until(lambda: is_gone(agent.pid))


def test_serve_stays_until_told_and_gives_agents_each_commands_environment(machine):
    server = serve(machine)
    for colour in ("first-colour", "second-colour"):
        machine.cli("run", "bash: echo $COLOUR >> seen", "--policy", "bypass", COLOUR=colour)
    assert (machine.project / "seen").read_text() == "first-colour\nsecond-colour\n"
    assert [thread["status"] for thread in machine.json("list")] == ["idle", "idle"]
    assert stat.S_IMODE(Path(HostRecord.read(machine.paths).socket).parent.stat().st_mode) == 0o700

    server.terminate()
    assert server.wait() == 0
    until(lambda: not machine.processes())
    assert b"first-colour" not in machine.paths.database.read_bytes()


def test_a_running_agent_reaches_the_newest_ssh_agent(machine):
    def listening(name):
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(machine.home / name))
        listener.listen()
        listener.settimeout(10)
        return listener

    knock = "import os, socket; socket.socket(socket.AF_UNIX).connect(os.environ['SSH_AUTH_SOCK'])"
    machine.write("shop/knock.py", knock)
    with listening("old") as old, listening("new") as new:
        prompt = f"bash: {sys.executable} knock.py"
        thread = machine.json("run", prompt, status=3, SSH_AUTH_SOCK=old.getsockname())
        (machine.home / "old").unlink()
        machine.cli("answer", thread["requests"][0]["id"], "allow", SSH_AUTH_SOCK=new.getsockname())
        assert new.accept()


def test_an_agent_cannot_answer_trust_or_loosen(machine):
    waiting = machine.json("run", "bash: touch approved", status=3)
    machine.write("hooked/.claude/settings.json", {"apiKeyHelper": "true"})
    attempts = [
        f"answer {waiting['requests'][0]['id']} allow",
        "run hi --trust --dir ../hooked",
        "run hi --policy bypass",
    ]
    script = "".join(f"env -u LINKCODE_AGENT {LINKCODE} {words}\n" for words in attempts)
    machine.write("shop/try.sh", script)
    thread = machine.json("run", "bash: sh try.sh", "--policy", "bypass")
    output = machine.json("show", thread["id"])["items"][1]["output"]
    for action in ("answer requests", "grant trust", "loosen a policy"):
        assert f"started by an agent cannot {action}" in output
    assert not (machine.project / "approved").exists()


def test_with_no_window_the_notify_command_gets_the_details_as_data(machine):
    notes = machine.home / "notes"
    machine.configure(f"notify_command = {json.dumps(['tee', '-a', str(notes)])}")
    thread = machine.json("run", "bash: touch '$(x)'", status=3)
    machine.cli("answer", thread["requests"][0]["id"], "deny")
    until(lambda: notes.exists() and notes.read_text().count("\n") == 2)
    asked, finished = sorted(
        map(json.loads, notes.read_text().splitlines()), key=lambda n: n["event"]
    )
    assert (asked["event"], asked["requests"][0]["summary"]) == ("awaiting_input", "touch '$(x)'")
    assert (finished["event"], finished["thread_id"]) == ("finished", thread["id"])


def test_a_data_folder_held_from_another_machine_says_so(machine):
    record = HostRecord("far-away", str(machine.home / "no.sock"), "tag")
    with machine.write("lc/host.lock", record._asdict()).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "in use by LinkCode on far-away" in machine.cli("list", status=1).stderr


async def test_a_window_reaches_an_older_host_with_only_its_missing_actions_unavailable(machine):
    server = serve(machine, sys.executable, "-c", OLDER_HOST)
    thread = machine.json("run", "hold: it", "--background")
    async with opened(machine) as ui:
        await ui.shows("before it")
        await ui.press("ctrl+t", "r")
        await ui.shows("too old for this")
        await ui.press("m")
        await ui.shows(f"Regenerate title  {Outdated().message[:30]}")
        await ui.press("escape", "x")
        await ui.reaches("stopped")
    assert "too old" in machine.cli("thread", "rename", thread["id"], "x", status=1).stderr
    server.terminate()


async def test_a_repeated_message_is_sent_once_and_a_slow_client_misses_no_text(machine, model):
    server = serve(machine)
    channel = await LocalMachine(machine.paths).connect(window=False)
    environment = channel.environment
    thread = await environment.create_draft(str(machine.project))
    await environment.watch(thread.id)
    for _ in range(2):
        await environment.send(thread.id, "same-id", "words: 200")

    texts, batches = {}, 0
    while True:
        changes = await environment.changes()
        if conversation := changes.conversation:
            texts |= {index: item.text for index, item in conversation.items.items()}
            if more := conversation.appended:
                texts[more.index] += more.text
        if any(found.status == "idle" for found in changes.threads):
            break
        batches += 1
        await asyncio.sleep(0.2)
    assert texts == {0: "words: 200", 1: " ".join(f"w{number}" for number in range(200))}
    assert batches < 100
    await channel.close()
    server.terminate()
