from tests.support.machine import ACP_AGENT
from tests.support.ui import opened


async def test_settings_edit_the_file_and_keep_its_comments(machine):
    file = machine.configure('# Mine\ntheme = "dark"  # for the night\n')
    async with opened(machine) as ui:
        await ui.run("Settings")
        await ui.pick("General")
        await ui.pick("Theme")
        await ui.pick("light")
        await ui.pick("Stop idle")
        await ui.pick("soon")
        await ui.shows("stop_idle_minutes: Input should be a valid number")
        await ui.press("escape")
        await ui.pick("Agents")
        await ui.pick("Add an ACP")
        await ui.pick("mine")
        await ui.pick(" ".join(ACP_AGENT))
        await ui.shows("mine: Command")
        assert ui.app.theme == "light"
    assert file.read_text().startswith('# Mine\ntheme = "light"  # for the night\n')
    assert machine.json("run", 'say "hi"', "--agent", "mine")["reply"] == "hi"


async def test_edits_apply_live_and_a_broken_one_keeps_the_last_good_settings(ui, machine):
    await ui.turn("say: hi")
    machine.configure('ascii_glyphs = true\n[keys]\n"thread.new" = "f12"')
    await ui.shows("o Idle", "f12 New")
    machine.configure("ascii_glyphs = true\ntheme = dark")
    await ui.shows("line 2", "o Idle")
    await ui.press("f12")
    await ui.turn("say: still works")
    machine.write("lc/config.toml~", "").replace(machine.paths.config_file)  # as editors save
    await ui.shows("◦ Idle")
    assert "line 2" not in ui.text


async def test_a_config_that_is_broken_at_launch_keeps_the_prompt_until_mended(machine):
    machine.configure('\nthem = "light"')
    async with opened(machine) as ui:
        await ui.press(*"say: hi", "enter")
        await ui.shows("config.toml, line 2: there is no setting them. Did you mean theme?")
        await ui.until(lambda: ui.draft == "say: hi")
        machine.configure("")
        await ui.turn("")
