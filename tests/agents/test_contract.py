"""What every built-in agent must do, checked against the real programs."""

import pytest

from linkcode_tui.demo.model_api import Reply
from tests.support.agents import PNG
from tests.support.hosts import hosted
from tests.support.waiting import is_gone, until

KEY = "sk-ant-made-up-0123456789"


async def test_it_streams_thinks_and_is_steered_then_resumes_cold(ui, model, agent):
    await ui.turn("think: a deep thought")
    await ui.shows("Thinking: a deep thought", "thought it over", "context ")

    model.scenes["go"] = [model.held("it", agent.run("true"))]
    await ui.switch_to("Policy: Bypass permissions")
    await ui.send("go")
    await ui.shows("before it", "▸ Running")
    await ui.send("say: steered")
    await ui.press("f3")
    await ui.shows("▌ say: steered")
    model.release("it")
    await ui.shows("│ steered", "◦ Idle")

    await ui.run("Stop thread")
    await ui.reaches("stopped")
    await ui.turn("recall")
    await ui.shows("I recall think: a deep thought / go / say: steered")
    assert ui.text.count("▌ say: steered") == 1


async def test_it_asks_before_commands_and_edits_unless_the_policy_says_not(
    ui, machine, model, agent
):
    file = machine.write("shop/a.txt", "one\n")
    model.scenes["run"] = [agent.run("echo ran | tee made; exit 3")]
    model.scenes["wipe"] = [agent.run("> a.txt")]  # a bare redirection names no program
    model.scenes["edit"] = agent.edit("a.txt", "one", "two")
    model.scenes["edit again"] = agent.edit("a.txt", "two", "three")

    await ui.send("run")
    await ui.answer(3, "$ echo ran | tee made; exit 3")
    await ui.shows("denied", "◦ Idle")
    assert not (machine.project / "made").exists()
    await ui.send("wipe")
    await ui.is_asked("$ > a.txt")
    assert file.read_text() == "one\n" and "LinkCode;" not in ui.text
    await ui.answer(3)
    await ui.reaches("idle")
    await ui.send("edit")
    await ui.answer(1, "1 - one", "1 + two")
    await ui.shows("✓ Edit  a.txt", "+1 -1", "◦ Idle")
    assert file.read_text() == "two\n"

    await ui.switch_to("Policy: Accept edits")
    await ui.turn("edit again")
    assert file.read_text() == "three\n"
    await ui.send("run")
    await ui.answer(1)
    await ui.shows("exit 3 │", "│     ran", "◦ Idle")
    assert (machine.project / "made").exists()


async def test_an_interrupt_ends_the_agents_work_and_only_then_the_users(ui, machine, model, agent):
    model.scenes["run"] = [agent.run("touch up; sleep 1005")]
    await ui.send("run")
    await ui.answer(1)
    [sleeper] = await ui.until(lambda: [p for p in machine.running("1005") if p.name() == "sleep"])
    await ui.press("escape", "escape")
    await ui.shows("Interrupted.", "◦ Idle")
    await ui.until(lambda: is_gone(sleeper.pid))

    await ui.paste("!sleep 1006")
    await ui.press("enter")
    await ui.until(lambda: ui.thread.background_tasks)
    await ui.send("hold: it")
    await ui.shows("│ before it")
    await ui.press("escape", "escape")
    await ui.shows("Idle, 1 background task")
    await ui.press("escape", "escape")
    await ui.until(lambda: not ui.thread.background_tasks)
    await ui.turn("say: next")
    await ui.shows("│ next")
    counts = [ui.text.count(it) for it in ("Run   touch up", "│ before it", "Interrupted.")]
    assert counts == [1, 1, 2]


def test_it_compacts_and_runs_no_shell_code_from_a_slash_command(machine, agent, in_process):
    thread = machine.json("run", "say: hi", "--agent", agent.name)["id"]
    if agent.name == "opencode":
        refused = machine.cli("run", "/review !`touch made`", "--thread", thread, status=1)
        assert "without asking" in refused.stderr and not (machine.project / "made").exists()
    if agent.name != "pi":  # which finds nothing to compact in so little
        machine.cli("run", "/compact", "--thread", thread)
        assert "compaction" in [item["kind"] for item in machine.json("show", thread)["items"]]


async def test_it_asks_questions(ui, model, agent):
    if not agent.has_questions:
        pytest.skip("it has no such tool")
    model.scenes["paint"] = [agent.ask("Which colour?")]
    await ui.switch_to("Policy: Plan mode")
    await ui.send("paint")
    await ui.answer(3, "Which colour?", "2  Blue")
    await ui.pick("Mauve")
    await ui.reaches("idle")
    assert model.heard("Mauve")


async def test_a_subagent_asks_by_name_and_has_a_conversation_that_can_be_stopped(
    ui, machine, model, agent
):
    if not agent.has_subagents:
        pytest.skip("it has no subagents")
    model.scenes["delegate"] = [agent.delegate("Helper job")]
    model.scenes["Helper job"] = [agent.run("touch made"), model.held("it")]
    await ui.send("delegate")
    await ui.answer(1, "Asked by the subagent: Helper", "$ touch made")
    await ui.until(lambda: len(model.requests_for("Helper job")) == 2)
    assert (machine.project / "made").exists()

    await ui.run("Agents")
    await ui.shows("▸ Helper", "running ")
    await ui.press("enter")
    await ui.pick("Open")
    await ui.shows("Showing the task", "▌ Helper job", "✓ Run   touch made")
    await ui.run("Agents")
    await ui.press("enter")
    await ui.pick("Stop")
    await ui.press("escape")
    await ui.until(lambda: not ui.thread.at_work and "Showing the task" not in ui.text)
    assert "touch made" not in ui.text
    [task] = machine.json("show", ui.thread.id)["tasks"]
    assert task["status"] == "stopped" and task["ended_at"] > task["started_at"]


def test_the_model_effort_key_and_image_reach_the_api(machine, model, agent):
    machine.write("lc/secrets.toml", f'[api_keys]\n{agent.name} = "{KEY}"')
    (machine.project / "dot.png").write_bytes(PNG)
    flags = ["--model", agent.other_model[0], "--effort", "low", "--image", "dot.png"]
    thread = machine.json("run", "say: hi", "--agent", agent.name, *flags)
    assert (thread["reply"], thread["model"], thread["effort"]) == (
        "hi",
        agent.other_model[0],
        "low",
    )
    machine.cli("run", "hold: resumed", "--thread", thread["id"], "--background")
    until(lambda: model.requests_for("hold: resumed"))
    assert machine.running(agent.name) and not machine.running(KEY)
    model.release("resumed")
    for prompt in ("say: hi", "hold: resumed"):
        [asked] = model.requests_for(prompt)
        assert (asked.body["model"], agent.effort_in(asked.body)) == (agent.other_model[1], "low")
        assert asked.api_key == KEY and "iVBORw0KGgo" in str(asked.body)
    assert not list(machine.paths.uploads.iterdir())
    until(lambda: not machine.processes(), machine.processes)


def test_an_untrusted_folder_an_unsupported_policy_and_a_refused_key_are_told(
    machine, agent, in_process
):
    file, content = agent.project_config
    machine.write(f"shop/{file}", content)
    assert file in machine.cli("run", "say: hi", "--agent", agent.name, status=1).stderr
    thread = machine.json("run", "say: hi", "--agent", agent.name, "--trust")
    assert thread["reply"] == "hi"
    there = ["--thread", thread["id"]]
    if agent.name != "claude":
        refusal = machine.cli("run", "hi", *there, "--policy", "auto", status=1)
        assert "There is no policy auto" in refusal.stderr
    error = machine.json("run", "fail: 401", *there, status=1)["error"]
    assert "could not sign in" in error and "Settings → Agents" in error


def test_a_fork_has_the_context_and_leaves_the_original_alone(machine, agent, in_process):
    original = machine.json("run", "say: shared", "--agent", agent.name)
    copy = machine.json("thread", "fork", original["id"])
    machine.cli("run", "say: later", "--thread", original["id"])
    forked = machine.json("run", "recall: copy", "--thread", copy["id"])
    assert (
        forked["reply"] == "I recall say: shared" and forked["history_id"] != original["history_id"]
    )
    machine.cli("thread", "stop", original["id"])
    recalled = machine.json("run", "recall", "--thread", original["id"])["reply"]
    assert recalled == "I recall say: shared / say: later"
    assert machine.texts(copy) == ["say: shared", "shared", "recall: copy", "I recall say: shared"]


def test_its_own_history_is_imported_faithfully_and_shared_both_ways(
    machine, model, agent, in_process
):
    machine.write("shop/a.txt", "one\n")
    command = agent.run("echo out")
    command["input"].pop("sandbox_permissions", None)
    command["input"].pop("justification", None)
    model.scenes["work"] = [*agent.edit("a.txt", "one", "two"), Reply((command,))]
    agent.take_turn_outside("work")
    requests = len(model.exchanges)

    [entry] = machine.json("import", "--list")
    assert (entry["agent"], entry["title"], entry["directory"]) == (
        agent.name,
        "work",
        str(machine.project),
    )
    [thread] = machine.json("import", entry["history_id"])
    assert [found["id"] for found in machine.json("import", "--all")] == [thread["id"]]
    items = [
        item for item in machine.json("show", thread["id"])["items"] if item.get("action") != "read"
    ]
    assert [item["text"] for item in items] == ["work", "a.txt", "echo out", "finished"]
    assert items[1]["diffs"][0]["hunks"].endswith("-one\n+two") and items[2]["output"] == "out"
    assert len(model.exchanges) == requests

    assert machine.json("run", "recall", "--thread", thread["id"])["reply"] == "I recall work"
    machine.cli("thread", "stop", thread["id"])
    agent.take_turn_outside("outside", entry["history_id"])
    assert model.exchanges[-1].prompts == ("work", "recall", "outside")
    ending = ["finished", "recall", "I recall work", "outside", "ok"]
    assert machine.texts(thread)[-5:] == machine.texts(thread)[-5:] == ending

    machine.cli("thread", "close", thread["id"])
    assert machine.texts(machine.json("import", entry["history_id"])[0])[-5:] == ending


def test_subagents_are_imported_with_their_conversations(machine, model, agent, in_process):
    if not agent.has_subagents:
        pytest.skip("it has no subagents")
    model.scenes["delegate"] = [agent.delegate("say: from the helper")]
    thread = machine.json("run", "delegate", "--agent", agent.name)
    machine.until_status("idle")
    until(lambda: machine.json("show", thread["id"])["tasks"][0]["status"] == "done")
    machine.cli("thread", "close", thread["id"])
    [task] = machine.json("show", machine.json("import", "--all")[0]["id"])["tasks"]
    assert task["status"] == "done"
    assert [item["text"] for item in task["items"]] == ["say: from the helper", "from the helper"]


async def test_a_thread_whose_directory_is_gone_reads_and_asks_where_to_go_on(ui, machine, agent):
    gone = machine.repository("gone")
    thread = machine.json("run", "say: before", "--agent", agent.name, "--dir", str(gone))
    machine.cli("thread", "close", thread["id"])
    gone.rename(machine.home / "moved")
    await ui.run("Import history")
    await ui.shows("say: before", "~/gone", "▌ say: before")
    await ui.press("enter")
    await ui.shows("│ before")
    await ui.press(*"recall", "enter")
    await ui.shows("~/gone does not exist. Go on in which directory?")
    await ui.pick("moved")
    await ui.shows("I recall say: before", "~/moved")


async def test_an_interrupt_that_comes_at_once_is_not_lost(machine, agent):
    async with hosted(machine) as client:
        host = client.environment
        thread = await host.create_draft(str(machine.project), agent.name)
        await host.start(thread.id)
        for _ in range(5):
            await client.send("hold: it", thread)
            await host.interrupt(thread.id)
            assert (await client.until(thread, lambda it: not it.at_work)).interrupted
        thread = await client.turn("say: next", thread)
        assert (thread.status, thread.interrupted, thread.error) == ("idle", False, None)
