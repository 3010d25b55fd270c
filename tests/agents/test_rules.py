"""An always-allow rule means the same with every agent."""

from linkcode_tui.demo.model_api import tool
from tests.support.ui import opened


async def test_a_routine_rule_stops_at_an_option_that_writes(ui, agent, machine, model):
    commands = ("git diff --stat", "git diff --name-only", "git diff --output=written")
    model.scenes["go"] = [agent.run(command) for command in commands]
    machine.write(".claude/settings.json", {"permissions": {"ask": ["Bash"]}})
    await ui.send("go")
    await ui.answer(2, '2  Allow "git diff *" for this thread')
    await ui.answer(3, '2  Allow "git diff --output=written" for this thread', "3  Deny")
    await ui.reaches("idle")
    assert not (machine.project / "written").exists()


async def test_a_rule_does_not_follow_claude_codes_shell_to_another_folder(machine, model):
    machine.write("shop/build/made", "")
    kept = machine.write("shop/src/build/keep.py", "")
    commands = ("rm -rf build", "cd src", "rm -rf build", "cd ..", "rm -rf build")
    model.scenes["go"] = [tool("Bash", command=command) for command in commands]
    async with opened(machine) as ui:
        await ui.send("go")
        await ui.answer(2, 'Allow "rm -rf build" for this thread')
        await ui.shows("It would run in src.")
        assert ui.thread.requests[0].directory == str(machine.project / "src")
        await ui.answer(3, 'Allow "rm -rf build" (Run in src) for this thread')
        await ui.reaches("idle")
    assert kept.exists() and not (machine.project / "build").exists()
