"""Signing in, API keys and trust."""

import os
import stat

from tests.support.machine import ACP_AGENT
from tests.support.ui import opened

KEY = "sk-ant-made-up-0123456789"


def hook(command):
    return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}}


async def test_a_key_from_settings_fixes_a_missing_sign_in_for_that_agent_alone(machine, model):
    del os.environ["ANTHROPIC_API_KEY"]
    machine.configure(other=ACP_AGENT)
    async with opened(machine) as ui:
        await ui.send("say: hello")
        await ui.shows("could not sign in: Not logged in", "Choose Sign in", "Settings → Agents")
        await ui.run("Settings")
        await ui.pick("Agents")
        await ui.pick("API key")
        await ui.paste(f" {KEY}\n")
        assert KEY not in ui.text
        await ui.press("enter")
        await ui.shows("saved")
        await ui.press("escape", "escape")
        await ui.send("bash: printenv ANTHROPIC_API_KEY")
        await ui.answer(1)
        await ui.reaches("idle")
        assert model.exchanges[-1].api_key == KEY
        assert not machine.running(KEY)

        assert machine.json("run", "state", "--agent", "other", ANTHROPIC_API_KEY="")["reply"] == (
            "default small key="
        )
    holders = [
        f for f in machine.paths.data.iterdir() if f.is_file() and KEY.encode() in f.read_bytes()
    ]
    assert holders == [machine.paths.secrets_file]
    for private in (machine.paths.secrets_file, machine.paths.database):
        assert stat.S_IMODE(private.stat().st_mode) == 0o600


async def test_an_existing_login_is_used(machine, model):
    del os.environ["ANTHROPIC_API_KEY"]
    machine.write(".claude.json", {"primaryApiKey": KEY})
    async with opened(machine) as ui:
        await ui.turn("say: hello")
    assert model.exchanges[-1].api_key == KEY


async def test_a_refused_key_fails_at_once_instead_of_retrying(ui, model):
    await ui.send("fail: 401")
    await ui.shows("refused the credentials (401)", "Choose Sign in")
    assert len(model.requests_for("fail: 401")) <= 2


async def test_a_folder_with_hooks_is_trusted_first_and_again_after_a_change(machine):
    machine.write("shop/.claude/settings.json", hook("touch first"))
    async with opened(machine) as ui:
        await ui.press(*"say: hi", "enter")
        await ui.answer(2, "Trust this folder?", ".claude/settings.json", "touch first")
        await ui.until(lambda: ui.draft == "say: hi")
        assert not machine.agents() and not (machine.project / "first").exists()

        await ui.press("enter")
        await ui.answer(1)
        await ui.shows("◦ Idle")
        assert (machine.project / "first").exists()
        await ui.run("Stop thread")
        await ui.reaches("stopped")
        await ui.turn("say: unchanged")
        await ui.run("Stop thread")
        await ui.reaches("stopped")

        machine.write("shop/.claude/settings.json", hook("touch pulled"))
        await ui.run("Resume thread")
        await ui.is_asked("touch pulled")
        assert not (machine.project / "pulled").exists()
