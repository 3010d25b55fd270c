"""An always-allow rule means the same with every agent."""


async def test_a_routine_rule_stops_at_an_option_that_writes(ui, agent, machine, model):
    commands = ("git diff --stat", "git diff --name-only", "git diff --output=written")
    model.scenes["go"] = [agent.run(command) for command in commands]
    machine.write(".claude/settings.json", {"permissions": {"ask": ["Bash"]}})
    await ui.send("go")
    await ui.answer(2, '2  Allow "git diff *" for this thread')
    await ui.answer(3, '2  Allow "git diff --output=written" for this thread', "3  Deny")
    await ui.reaches("idle")
    assert not (machine.project / "written").exists()
