"""Work that outlives a turn or a policy, and turns that are taken elsewhere."""

import re
import subprocess

import pytest

from linkcode_tui.demo.model_api import text, tool
from linkcode_tui.model.errors import NeedsInterrupt
from tests.support.agents import Codex, OpenCode, Pi
from tests.support.hosts import hosted
from tests.support.ui import opened
from tests.support.waiting import eventually, is_gone, until


def lasting(command, **more):
    return tool("exec_command", cmd=command, yield_time_ms=250, **more)


def sleepers(machine, seconds):
    return [found for found in machine.running(f"sleep {seconds}") if found.name() == "sleep"]


async def test_a_codex_command_that_outlives_its_turn_is_background_work(machine, model):
    Codex(machine).set_up()
    waiting = "echo up; until [ -e go ]; do sleep 0.1; done; exit 4"
    model.scenes["serve"] = [lasting("sleep 1011"), lasting(waiting)]
    model.scenes["later"] = [tool("exec_command", cmd="sleep 1012", yield_time_ms=30_000)]
    async with opened(machine, agent="codex") as ui:
        await ui.turn("serve")
        await ui.shows("Idle, 2 background tasks", "in the background")
        assert "cancelled" not in ui.text and ui.thread.at_work
        [server] = sleepers(machine, 1011)

        await ui.send("later")
        await ui.shows("Run   sleep 1012")
        [later] = sleepers(machine, 1012)
        await ui.press("escape", "escape")
        await ui.shows("Interrupted.", "Idle, 2 background tasks", "cancelled")
        await ui.until(lambda: is_gone(later.pid))
        assert not is_gone(server.pid)

        machine.write("shop/go", "")
        await ui.shows("A background command ended with exit 4", "Idle, 1 background task")
        await ui.run("Agents")
        await ui.pick("1011")
        await ui.pick("Stop")
        await ui.until(lambda: is_gone(server.pid) and not ui.thread.at_work)
        shown = machine.json("show", ui.thread.id)
        assert [task["status"] for task in shown["tasks"]] == ["stopped", "failed"]
        assert shown["tasks"][1]["items"][0]["output"] == "up"
        assert sum(item["text"] == "sleep 1012" for item in shown["items"]) == 1


async def test_a_codex_command_that_has_only_just_begun_ends_with_an_interrupt(machine, model):
    Codex(machine).set_up()
    model.scenes["run"] = [tool("exec_command", cmd="sleep 1014", yield_time_ms=30_000)]
    async with hosted(machine) as client:
        thread = await client.send("run", agent="codex")
        await eventually(lambda: sleepers(machine, 1014))
        await client.environment.interrupt(thread.id)
        await eventually(lambda: not sleepers(machine, 1014))
        await client.until(thread, lambda it: not it.at_work)


async def test_codex_leaves_bypass_by_an_interrupt_with_all_that_it_began(machine, model):
    Codex(machine).set_up()
    model.scenes["shell"] = [lasting("sh", tty=True)]
    model.scenes["work"] = [Codex(machine).delegate("hold: helper"), lasting("sleep 1013")]
    model.scenes["work"].append(model.held("it"))
    async with hosted(machine) as client:
        host = client.environment
        thread = await host.create_draft(str(machine.project), "codex")
        await host.select(thread.id, "policy", "bypass")
        await client.until(
            await client.send("shell", thread), lambda it: it.background_tasks and not it.in_turn
        )
        await client.send("work", thread)
        await eventually(
            lambda: len(model.requests_for("work")) == 3 and model.requests_for("hold: helper")
        )
        with pytest.raises(NeedsInterrupt):
            await host.select(thread.id, "policy", "ask")
        await host.interrupt_and_select(thread.id, "policy", "ask")
        thread = await client.until(thread, lambda it: not it.in_turn and it.background_tasks == 1)
        assert thread.in_force.policy == "ask" and not thread.interrupted
        await eventually(lambda: not sleepers(machine, 1013))
        assert "go on outside the sandbox" in " ".join(await client.texts(thread))

        heard = str(model.requests_for("work")[-1].body["input"])
        helper = re.search(r'"agent_id":"([\w-]+)', heard)[1]
        shell = int(re.search(r"session ID (\d+)", heard)[1])
        model.scenes["touch"] = [tool("exec_command", cmd="touch made")]
        model.scenes["more"] = [
            tool("multi_agent_v1.send_input", target=helper, message="touch"),
            *model.scenes["touch"],
            tool("write_stdin", session_id=shell, chars="touch made\n"),
        ]
        await client.send("more", thread)
        await eventually(lambda: len(model.requests_for("touch")) == 2)
        thread = await client.until(thread, lambda it: it.requests or not it.in_turn)
        assert not (machine.project / "made").exists()
        [request] = thread.requests
        assert "touch made" in request.command


async def test_a_subagent_that_opencode_runs_in_the_background_is_background_work(machine, model):
    agent = OpenCode(machine)
    agent.set_up()
    agent.export(OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS="true")
    model.scenes["delegate"] = [call := agent.delegate("job"), text("handed over")]
    model.scenes["job"] = [model.held("first", tool("glob", pattern="*")), model.held("second")]
    call["input"]["background"] = True
    async with opened(machine, agent="opencode") as ui:
        await ui.turn("delegate")
        await ui.shows("Idle, 1 background task")
        model.release("first")
        await ui.until(lambda: len(model.requests_for("job")) == 2)
        assert machine.json("show", ui.thread.id)["tasks"][0]["status"] == "running"
        model.release("second")
        await ui.until(lambda: not ui.thread.at_work)
        assert [task["status"] for task in machine.json("show", ui.thread.id)["tasks"]] == ["done"]


async def test_a_turn_in_opencodes_own_app_appears_whole_while_the_thread_is_open(machine, model):
    agent = OpenCode(machine)
    agent.set_up()
    async with opened(machine, agent="opencode") as ui:
        await ui.turn("say: inside")
        model.scenes["outside"] = [model.held("it")]
        with outside(agent, "outside", ui.thread.history_id):
            await ui.shows("▌ outside")
            refused = machine.cli("run", "hi", "--thread", ui.thread.id, status=1)
            assert "Another process has this conversation open" in refused.stderr
            model.release("it")
            await ui.shows("before it after it")
        assert ui.text.count("before it") == ui.text.count("▌ outside") == 1


def outside(agent, prompt, history_id):
    machine = agent.machine
    return subprocess.Popen(
        agent.own_command(prompt, history_id),
        env=machine.variables | {"PWD": str(machine.project)},
        cwd=machine.project,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )


@pytest.mark.parametrize("kind", [OpenCode, Pi], ids=lambda kind: kind.name)
def test_a_turn_taken_elsewhere_during_ours_is_told(machine, model, in_process, kind):
    agent = kind(machine)
    agent.set_up()
    thread = machine.json("run", "say: one", "--agent", kind.name)
    machine.cli("run", "say: two", "--thread", thread["id"])
    machine.cli("run", "hold: it", "--thread", thread["id"], "--background")
    until(lambda: model.requests_for("hold: it"))
    assert "took a turn" not in str(machine.texts(thread))
    agent.take_turn_outside("outside", thread["history_id"])
    model.release("it")
    until(lambda: "took a turn in this conversation" in str(machine.texts(thread)))


def test_a_pi_that_has_the_conversation_open_is_noticed(machine, model, in_process):
    agent = Pi(machine)
    agent.set_up()

    def prompt(pi, message):
        pi.stdin.write(f'{{"type": "prompt", "message": "{message}"}}\n')
        pi.stdin.flush()
        next(line for line in pi.stdout if "agent_settled" in line)

    def own_app(*arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(["pi", "--mode", "rpc", *arguments], cwd=machine.project, **pipes)

    with own_app() as pi:
        prompt(pi, "one")
        [thread] = machine.json("import", "--all")
        refused = machine.cli("run", "two", "--thread", thread["id"], status=1)
        assert "Another process has this conversation open" in refused.stderr
        pi.stdin.close()
    with own_app("--continue") as pi:  # which leaves no sign of what it has open
        prompt(pi, "two")
        machine.cli("run", "three", "--thread", thread["id"])
        assert "earlier message" not in str(machine.texts(thread))
        prompt(pi, "four")
        pi.stdin.close()
    assert "no longer knows the turns in between" in machine.texts(thread)[-3]
