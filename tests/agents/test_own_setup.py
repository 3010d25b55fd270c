"""A thread has the model, account and history that the agent's own app would, or does not run."""

import base64
import json
import os

import pytest

from linkcode_tui.agents.pi.adapter import PiAdapter
from linkcode_tui.model.settings import AgentSettings
from tests.support.agents import Codex, OpenCode, Pi

pytestmark = pytest.mark.usefixtures("in_process")

PI_SETTINGS, OPENCODE_CONFIG = ".pi/agent/settings.json", ".config/opencode/opencode.json"


@pytest.mark.parametrize(
    ("kind", "file", "content", "cause"),
    [
        (Pi, PI_SETTINGS, '{"defaultModel": "one",}', PI_SETTINGS),
        (Pi, "shop/.pi/settings.json", "[]", "shop/.pi/settings.json"),
        (Pi, ".pi/agent/auth.json", "{", "auth.json"),
        (Pi, ".pi/agent/auth.json", "\n", "auth.json"),  # Its own app then finds no model.
        (Pi, ".pi/agent/models.json", "{", "models.json"),
        (Pi, ".pi/agent/models.json", {"providers": {"scripted": {"models": 1}}}, "models.json"),
        (Pi, PI_SETTINGS, {"defaultProvider": "scripted", "defaultModel": "on"}, "scripted/on,"),
        (Pi, PI_SETTINGS, {"defaultModel": "on", "enabledModels": ["gone/*"]}, "use on,"),
        (Pi, "shop/.pi/settings.json", {"defaultProvider": "gone"}, "gone/one"),
        (OpenCode, OPENCODE_CONFIG, '{"model": ', "opencode.json: ValueExpected at line 1"),
        (OpenCode, "shop/opencode.json", '{"model": ', "opencode.json: ValueExpected at line 1"),
        (OpenCode, "shop/opencode.json", {"model": 1}, "shop/opencode.json: model"),
        (OpenCode, "shop/opencode.json", {"model": "gone/one"}, "gone/one"),
        (OpenCode, "shop/opencode.json", {"default_agent": "gone"}, "agent called gone"),
        (OpenCode, ".local/share/opencode/auth.json", "{", "auth.json"),
    ],
)
def test_a_broken_configuration_is_refused_until_it_is_mended(
    machine, model, kind, file, content, cause
):
    agent = kind(machine)
    agent.set_up()
    agent.stay_on_loopback()
    broken = machine.write(file, content)
    told = machine.cli("run", "say: hi", "--agent", kind.name, "--trust", status=1).stderr
    assert cause in told and not model.exchanges and not model.title_requests
    if kind is Pi:  # OpenCode is too slow to start twice for each of these.
        broken.unlink()
        agent.set_up()
        same = [f"--thread={it['id']}" for it in machine.json("list")] or ["--agent=pi"]
        assert machine.json("run", "say: now", *same)["model"] == "scripted/one"


@pytest.mark.parametrize("name", ["OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION"])
def test_a_broken_variable_of_opencodes_is_refused(machine, name):
    OpenCode(machine).set_up()
    told = machine.cli("run", "hi", "--agent", "opencode", status=1, **{name: '{"a"'}).stderr
    assert f"{name} does not hold a JSON object" in told


@pytest.mark.parametrize("kind", [Pi, OpenCode], ids=lambda kind: kind.name)
def test_a_conversation_whose_model_is_gone_waits_for_another_to_be_picked(machine, model, kind):
    agent = kind(machine)
    agent.set_up()
    agent.stay_on_loopback()
    thread = machine.json("run", "say: hi", "--agent", kind.name, "--model", "scripted/two")["id"]
    machine.cli("thread", "stop", thread)
    file = ".pi/agent/models.json" if kind is Pi else OPENCODE_CONFIG
    machine.write(file, (machine.home / file).read_text().replace('"two"', '"three"'))
    for _ in range(2):
        assert "scripted/two" in machine.json("run", "no", "--thread", thread, status=1)["error"]
    machine.cli("run", "say: yes", "--thread", thread, "--model", "scripted/three")
    assert [found.body["model"] for found in model.exchanges] == ["two", "three"]


RECENT = {
    "recent": [{"providerID": it, "modelID": "one"} for it in ("gone", "scripted")],
    "variant": {"scripted/one": "low"},
}
OWN = {"model": "scripted/two", "variant": "low"}


@pytest.mark.parametrize(
    ("changes", "state", "expected"),
    [
        ({"agent": {"build": OWN}}, RECENT, ("two", "low")),
        ({"agent": {"mine": OWN}, "default_agent": "mine"}, {}, ("two", "low")),
        ({"model": None}, RECENT, ("one", None)),
        ({"model": None}, {}, ("two", None)),
    ],
)
def test_opencode_uses_the_model_and_variant_of_opencode_run(
    machine, model, changes, state, expected
):
    agent = OpenCode(machine)
    agent.set_up()
    config = json.loads((machine.home / OPENCODE_CONFIG).read_text())
    config |= changes | {"agent": config["agent"] | changes.get("agent", {})}
    machine.write(OPENCODE_CONFIG, {key: value for key, value in config.items() if value})
    machine.write(".local/state/opencode/model.json", state)
    agent.take_turn_outside("outside")
    thread = machine.json("run", "inside", "--agent", "opencode")
    assert model.selection_for("inside") == model.selection_for("outside") == expected
    assert (thread["model"], thread["effort"]) == (f"scripted/{expected[0]}", expected[1])
    assert thread["account"] == "API key"


@pytest.mark.parametrize("kind", [Codex, Pi], ids=lambda kind: kind.name)
def test_codex_and_pi_use_the_model_effort_and_key_of_their_own_app(machine, model, kind):
    agent = kind(machine)
    if kind is Codex:
        agent.set_up(f'projects."{machine.project}".trust_level = "trusted"')
        machine.write("shop/.codex/config.toml", 'model = "two"\nmodel_reasoning_effort = "high"')
    else:
        agent.set_up()
        agent.amend(PI_SETTINGS, enabledModels=["scripted/two:high"])
        machine.write(".pi/agent/auth.json", {"scripted": {"type": "api_key", "key": "stored"}})
    agent.take_turn_outside("outside")
    assert machine.json("run", "inside", "--agent", kind.name, "--trust")["account"] == "API key"
    outside, inside = (
        (it.body["model"], agent.effort_in(it.body), it.api_key) for it in model.exchanges
    )
    assert inside == outside and inside[:2] == ("two", "high")


def test_codex_names_its_plan_and_tells_once_of_a_limit_and_of_credits(machine, model):
    agent = Codex(machine)
    agent.set_up(f'chatgpt_base_url = "{model.responses_api.url}"')
    agent.stay_on_loopback()
    config = machine.home / ".codex/config.toml"
    text = config.read_text().replace('env_key = "OPENAI_API_KEY"', "requires_openai_auth = true")
    config.write_text(text)
    claims = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus"}, "exp": 2**32}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().strip('=')}.x"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up"}
    machine.write(".codex/auth.json", {"tokens": tokens, "last_refresh": "2100-01-01T00:00:00Z"})
    thread = machine.json("run", "hi", "--agent", "codex")
    assert thread["account"] == "ChatGPT Plus" and model.exchanges[-1].api_key == token
    for used in (50, 96, 97, 100, 100):
        model.responses_api.extra_headers = {
            "x-codex-primary-used-percent": used,
            "x-codex-primary-window-minutes": 300,
            "x-codex-credits-has-credits": "true",
            "x-codex-credits-unlimited": "false",
        }
        machine.cli("run", "hi", "--thread", thread["id"])
        machine.cli("thread", "stop", thread["id"])
    assert [text for text in machine.texts(thread) if "limit" in text] == [
        "You have used 96% of your plan's five-hour limit.",
        "Paid extra usage has begun, because your plan's five-hour limit is used up.",
    ]


@pytest.mark.parametrize("case", ["flag", "enabled"])
def test_pi_starts_wherever_its_own_app_has_the_right_model(machine, model, case):
    agent = Pi(machine)
    agent.set_up()
    agent.stay_on_loopback()
    if case == "flag":
        agent.amend(PI_SETTINGS, defaultModel="retired")
        machine.configure(pi=["pi", "--model", "scripted/two"])
    else:
        agent.amend(PI_SETTINGS, defaultModel="retired", enabledModels=["scripted/two"])
    machine.cli("run", "say: hi", "--agent", "pi")
    assert model.exchanges[-1].body["model"] == "two"


@pytest.mark.parametrize(
    ("kind", "name", "usual"),
    [
        (Codex, "CODEX_HOME", ".codex"),
        (OpenCode, "XDG_DATA_HOME", None),
        (OpenCode, "OPENCODE_DB", None),
        (Pi, "PI_CODING_AGENT_DIR", ".pi/agent"),
        (Pi, "PI_CODING_AGENT_SESSION_DIR", None),
    ],
)
def test_a_thread_finds_its_history_from_a_shell_without_the_variable(machine, kind, name, usual):
    agent, place = kind(machine), machine.home / "elsewhere"
    agent.set_up()
    if usual:
        (machine.home / usual).rename(place)
    thread = machine.json("run", "say: hi", "--agent", kind.name, **{name: str(place)})
    assert name not in os.environ and machine.json("import", "--list") == []
    [entry] = machine.json("import", "--list", **{name: str(place)})
    assert entry["history_id"] == thread["history_id"]
    for earlier in ("say: hi", "say: hi / recall"):
        machine.cli("thread", "stop", thread["id"])
        assert (
            machine.json("run", "recall", "--thread", thread["id"])["reply"]
            == f"I recall {earlier}"
        )


@pytest.mark.parametrize(
    ("file", "setting", "folder"),
    [(PI_SETTINGS, "~/kept", "kept"), ("shop/.pi/settings.json", "../beside", "beside")],
)
def test_pis_session_folder_is_followed(machine, file, setting, folder):
    agent = Pi(machine)
    agent.set_up()
    agent.export(PWD=str(machine.project))
    machine.write("shop/.pi/settings.json", {})
    agent.amend(file, sessionDir=setting)
    thread = machine.json("run", "say: one", "--agent", "pi", "--trust")["id"]
    assert list((machine.home / folder).glob("*.jsonl"))
    machine.cli("thread", "stop", thread)
    assert machine.json("run", "recall", "--thread", thread)["reply"] == "I recall say: one"
    copy = machine.json("thread", "fork", thread)["id"]
    assert machine.json("run", "recall", "--thread", copy)["reply"] == "I recall say: one / recall"
    machine.cli("rewind", thread, "2", "--yes")
    now = machine.json("run", "recall: again", "--thread", thread)
    assert now["reply"] == "I recall say: one"
    [_, opened] = PiAdapter(AgentSettings()).cli_arguments(now["history_id"], machine.variables)
    assert opened.startswith(str(machine.home / folder))
    machine.cli("thread", "close", thread)
    assert "recall: again" in machine.texts(machine.json("import", now["history_id"])[0])
