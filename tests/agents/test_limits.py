"""Each agent's own restrictions hold, whatever policy is chosen in LinkCode."""

import os

from linkcode_tui.demo.model_api import tool
from tests.support.agents import Codex, OpenCode, Pi
from tests.support.ui import opened


def run(machine, agent, step, policy, status=0, thread=None):
    prompt = f"scene {len(machine.model.scenes)}"
    machine.model.scenes[prompt] = step if isinstance(step, list) else [step]
    where = ["--thread", thread["id"]] if thread else ["--agent", agent.name]
    return machine.json("run", prompt, *where, "--policy", policy, status=status)


def test_opencode_keeps_the_users_deny_and_allow_rules_for_subagents_too(
    machine, model, in_process
):
    agent = OpenCode(machine)
    agent.set_up(permission={"bash": {"rm *": "deny", "touch mine": "allow"}})
    kept = machine.write("shop/kept", "")
    model.scenes["remove"] = [agent.run("true && rm kept")]
    thread = run(machine, agent, [agent.run("rm kept"), agent.delegate("remove")], "bypass")
    assert kept.exists() and model.requests_for("remove")
    run(machine, agent, agent.run("touch mine"), "ask", thread=thread)
    assert (machine.project / "mine").exists()
    run(machine, agent, agent.run("touch mine other"), "ask", status=3, thread=thread)


def test_plan_mode_changes_nothing(machine, in_process):
    file = machine.write("shop/a.txt", "one\n")
    for agent in (OpenCode(machine), Codex(machine)):
        agent.set_up()
        run(machine, agent, [*agent.edit("a.txt", "one", "two"), agent.run("touch made")], "plan")
    assert file.read_text() == "one\n" and not (machine.project / "made").exists()


def test_codex_runs_unasked_only_in_a_sandbox_and_never_a_looser_one_than_the_users(
    machine, in_process
):
    agent = Codex(machine)
    touch = tool("exec_command", cmd="touch made")
    agent.set_up()
    run(machine, agent, touch, "accept-edits")
    agent.set_up('sandbox_mode = "read-only"')
    run(machine, agent, touch, "bypass")
    assert not (machine.project / "made").exists()
    refusal = machine.cli("run", "hi", "--agent", "codex", "--policy", "accept-edits", status=1)
    assert "Your Codex configuration restricts edits" in refusal.stderr

    agent.set_up()
    before = (machine.home / ".codex/config.toml").read_text()
    run(machine, agent, touch, "bypass")
    assert (machine.project / "made").exists()
    assert (machine.home / ".codex/config.toml").read_text() == before


def test_codex_signs_in_with_a_saved_key_without_storing_it(machine, model, in_process):
    Codex(machine).set_up()
    config = machine.home / ".codex/config.toml"
    config.write_text(
        config.read_text().replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true")
    )
    refusal = machine.cli("run", "hi", "--agent", "codex", status=1, OPENAI_API_KEY="")
    assert "Codex could not sign in" in refusal.stderr
    machine.write("lc/secrets.toml", '[api_keys]\ncodex = "sk-made-up-0123456789"')
    machine.cli("run", "hi", "--agent", "codex")
    assert model.exchanges[-1].api_key == "sk-made-up-0123456789"
    assert not (machine.home / ".codex/auth.json").exists()


def test_pi_asks_to_read_outside_or_edit_through_a_link_and_says_when_it_has_no_key(
    machine, in_process
):
    agent = Pi(machine)
    agent.set_up()
    (machine.project / "link").symlink_to(machine.write("outside.txt", "one\n"))
    run(machine, agent, tool("read", path="../outside.txt"), "ask", status=3)
    run(machine, agent, agent.edit("link", "one", "two"), "accept-edits", status=3)
    run(machine, agent, tool("write", path=".git/hooks/x", content=""), "accept-edits", status=3)
    assert (
        "could not sign in"
        in machine.json("run", "hi", "--agent", "pi", status=1, ANTHROPIC_API_KEY="")["error"]
    )


async def test_the_picker_and_doctor_show_versions_and_how_to_install(machine):
    Pi(machine).set_up()
    os.environ["PATH"] = machine.variables["PATH"] = ":".join(
        folder for folder in os.environ["PATH"].split(":") if not os.path.exists(f"{folder}/codex")
    )
    report = machine.cli("doctor").stdout
    assert "1.11.0 at" in report and "npm install -g @openai/codex" in report
    async with opened(machine) as ui:
        await ui.press("f4")
        await ui.shows("2.1.358", "1.11.0", "Install it with: npm install -g @openai/codex")


async def test_a_usage_limit_offers_another_agent_with_an_editable_summary(machine, model):
    codex = Codex(machine)
    codex.set_up()
    machine.write("shop/a.txt", "one\n")
    model.scenes["Mend a.txt"] = codex.edit("a.txt", "one", "two")
    async with opened(machine, agent="codex") as ui:
        await ui.send("Mend a.txt")
        await ui.answer(1)
        await ui.reaches("idle")
        await ui.turn("fail: 429")
        await ui.shows("A usage limit ended the turn.", "f10 Continue with another agent")
        await ui.press("f10")
        await ui.pick("Claude")
        await ui.until(lambda: "## Goal\n\nMend a.txt" in ui.draft)
        assert "Agent: finished" in ui.draft and "- a.txt" in ui.draft
        await ui.turn(" Be brief.")
        assert model.heard("that Codex began") and ui.thread.agent == "claude"
