"""Claude Code's scheduled and background work is shown, stoppable and never ended in silence."""

import asyncio
import json

import pytest

from linkcode_tui.demo.model_api import Reply, tool
from tests.support.agents import Claude
from tests.support.hosts import hosted
from tests.support.waiting import eventually, until

DAY_MS = 86_400_000
ENDED = "Background work ended with the agent."
BACK = "Scheduled work is on again."
WAKE_UP = tool("ScheduleWakeup", delaySeconds=3000, reason="CI", prompt="say: tick", noop=False)


def cron(prompt="say: tick", **more):
    return tool("CronCreate", cron="7 3 1 1 *", prompt=prompt, **more)


async def turn(host, text, thread=None):
    return await host.until(await host.send(text, thread), lambda it: it.status == "idle")


@pytest.mark.parametrize("call", [cron(), WAKE_UP], ids=["cron", "wake-up"])
def test_a_schedule_keeps_the_agent_and_host_after_run_returns(machine, model, call):
    model.scenes["later"] = [call]
    thread = machine.json("run", "later")
    assert thread["background_tasks"] == 1
    assert machine.json("wait", thread["id"])["status"] == "idle"
    [task] = machine.json("show", thread["id"])["tasks"]
    assert task["status"] == "running" and task["title"].endswith(": say: tick")
    assert machine.agents()

    machine.host().kill()
    until(lambda: not machine.agents())
    assert machine.texts(thread)[-1] == ENDED


@pytest.mark.parametrize(
    "call",
    [
        tool("Bash", command="sleep 600", run_in_background=True),
        tool("Monitor", command="sleep 600", description="Log", timeout_ms=600_000),
    ],
    ids=lambda call: call["name"],
)
async def test_other_work_that_outlasts_its_turn_is_counted(machine, model, call):
    model.scenes["go"] = [call]
    async with hosted(machine) as host:
        thread = await host.environment.create_draft(str(machine.project))
        await host.environment.select(thread.id, "policy", "bypass")
        await host.send("go", thread)
        await host.until(thread, lambda it: it.background_tasks == 1)
        await eventually(lambda: len(model.requests_for("go")) == 2)
        await host.environment.stop(thread.id)
        assert {ENDED, "Background task stopped."} & set(await host.texts(thread))


def test_a_workflow_is_background_work(machine, model):
    script = "export const meta = {name: 'w', description: 'Flow'}\nawait agent('look')"
    model.scenes["go"] = [tool("Workflow", script=script)]
    thread = machine.json("run", "go", "--policy", "bypass")
    [task] = machine.json("show", thread["id"])["tasks"]
    assert task["in_background"] and task["status"] == "done"


async def test_a_schedule_outlasts_an_interrupt_and_new_credentials_until_it_is_deleted(
    machine, model
):
    model.scenes["later"] = [cron(), model.held("on")]
    async with hosted(machine) as host:
        environment, thread = host.environment, await host.send("later")
        await eventually(lambda: len(model.requests_for("later")) == 2)
        await environment.interrupt(thread.id)
        assert (await host.until(thread, lambda it: it.interrupted)).background_tasks == 1

        await environment.set_api_key("claude", "sk-ant-made-up-0123456789")
        assert "once the background work has ended" in (await host.texts(thread))[-1]
        [task] = await environment.tasks(thread.id)
        model.scenes["enough"] = [tool("CronDelete", id=task.id.removeprefix("cron-"))]
        await host.turn("enough", thread)
        assert [task.status for task in await environment.tasks(thread.id)] == ["done"]
        await host.turn("say: again", thread)
        assert model.exchanges[-1].api_key == "sk-ant-made-up-0123456789"


async def test_what_ends_with_its_agent_is_named_and_a_fork_does_not_double_it(machine, model):
    model.scenes |= {"later": [cron()], "expired": [Reply(status=401)]}
    async with hosted(machine) as host:
        thread = await turn(host, "later")
        await host.until(await host.send("expired", thread), lambda it: it.status == "stopped")
        [notice] = [item for item in await host.items(thread) if item.text == ENDED]
        assert notice.hint.endswith("say: tick")

        thread = await turn(host, "say: back", thread)
        assert thread.background_tasks == 1
        fork = await turn(host, "say: forked", await host.environment.fork(thread.id))
        assert fork.background_tasks == 0

        await asyncio.to_thread(Claude(machine).take_turn_outside, "say: out", thread.history_id)
        await host.environment.catch_up(thread.id)
        assert (await host.texts(thread))[-2:] == ["out", ENDED]


async def test_a_due_job_runs_as_a_turn_and_a_stopped_one_never_does(machine, model):
    async def resume_when_due(prompt):
        await environment.stop(thread.id)
        stored = json.loads(file.read_text())
        [job] = [job for job in stored["tasks"] if job["prompt"] == prompt]
        job |= {"cron": "0 0 * * *", "createdAt": job["createdAt"] - 2 * DAY_MS}
        file.write_text(json.dumps(stored))
        await environment.start(thread.id)

    file = machine.project / ".claude/scheduled_tasks.json"
    model.scenes["later"] = [cron("say: stopped", durable=True), cron(durable=True)]
    async with hosted(machine) as host:
        environment, thread = host.environment, await turn(host, "say: first")
        await environment.stop(thread.id)
        await asyncio.to_thread(Claude(machine).take_turn_outside, "later", thread.history_id)
        thread = await turn(host, "say: back", thread)
        [stopped] = [it for it in await environment.tasks(thread.id) if "stopped" in it.title]
        await environment.stop_task(thread.id, stopped.id)
        assert (await environment.thread(thread.id)).background_tasks == 1

        await resume_when_due("say: stopped")
        await eventually(lambda: "lastFiredAt" in file.read_text())
        thread = await turn(host, "say: hello", thread)
        assert not model.requests_for("say: stopped")
        assert (await host.texts(thread))[-4:] == [ENDED, BACK, "say: hello", "hello"]
        assert model.heard("remove them with CronDelete")

        await resume_when_due("say: tick")
        await eventually(lambda: model.requests_for("say: tick"))
        thread = await host.until(thread, lambda it: it.status == "idle")
        assert (await host.texts(thread))[-2:] == ["Scheduled prompt: say: tick", "tick"]
        assert thread.background_tasks == 1
        await environment.stop(thread.id)


def test_a_job_meant_to_be_durable_resumes_and_rewinds_with_its_thread(machine, model, in_process):
    model.scenes["later"] = [cron(durable=True)]
    thread = machine.json("run", "say: one")
    machine.cli("run", "later", "--thread", thread["id"])
    shown = machine.json("show", thread["id"])
    [call], [task] = [it for it in shown["items"] if it["kind"] == "tool"], shown["tasks"]
    assert (call["name"], call["text"]) == ("Schedule", "say: tick")
    assert not (machine.project / ".claude/scheduled_tasks.json").exists()

    machine.cli("thread", "stop", thread["id"])
    machine.cli("run", "say: back", "--thread", thread["id"])
    [back] = machine.json("show", thread["id"])["tasks"]
    assert (back["title"], back["status"], len(back["items"])) == (task["title"], "running", 1)
    assert machine.texts(thread).count(BACK) == 1

    machine.cli("thread", "stop", thread["id"])
    machine.cli("rewind", thread["id"], "2", "--yes")
    assert machine.json("run", "say: again", "--thread", thread["id"])["background_tasks"] == 0


@pytest.mark.parametrize("recurring", [True, False])
async def test_another_conversations_durable_job_never_runs_here(machine, model, recurring):
    model.scenes["later"] = [cron("say: foreign", durable=True, recurring=recurring)]
    await asyncio.to_thread(Claude(machine).take_turn_outside, "later")
    file = machine.project / ".claude/scheduled_tasks.json"
    [job] = json.loads(file.read_text())["tasks"]
    job |= {"cron": "0 0 * * *", "createdAt": job["createdAt"] - 2 * DAY_MS}
    file.write_text(json.dumps({"tasks": [job]}))
    before = len(model.exchanges)
    async with hosted(machine) as host:
        thread = await turn(host, "say: mine")
        await eventually(lambda: json.loads(file.read_text())["tasks"] != [job])
        await turn(host, "say: more", thread)
        assert "say: foreign" not in str([it.body for it in model.exchanges[before:]])
        assert "Skipped a prompt that another conversation" in str(await host.texts(thread))
