"""Nothing runs unasked because a guard is missing, or because of how a call is spelled."""

import json

import pytest

from linkcode_tui.agents.opencode import adapter as opencode_adapter
from linkcode_tui.agents.opencode import rules
from linkcode_tui.agents.pi import adapter as pi_adapter
from linkcode_tui.agents.pi import connection as pi_connection
from linkcode_tui.demo.model_api import tool
from tests.agents.test_limits import run
from tests.support.agents import Codex, OpenCode, Pi

pytestmark = pytest.mark.usefixtures("in_process")

GUARDS = {
    OpenCode: ("PLUGIN", [rules, opencode_adapter]),
    Pi: ("EXTENSION", [pi_adapter, pi_connection]),
}


def deny(machine, thread):
    [request] = machine.json("show", thread["id"])["requests"]
    machine.cli("answer", request["id"], "deny")
    machine.until_status("idle")


@pytest.mark.parametrize("kind", GUARDS, ids=lambda kind: kind.name)
@pytest.mark.parametrize(
    "content",
    [None, "export default (", "export default async () => ({})"],
    ids=["gone", "broken", "idle"],
)
def test_a_guard_that_did_not_load_stops_the_start(machine, model, monkeypatch, kind, content):
    kind(machine).set_up()
    guard = machine.write("guard.js", content) if content else machine.home / "guard.js"
    name, modules = GUARDS[kind]
    for module in modules:
        monkeypatch.setattr(module, name, guard)
    told = machine.cli("run", "say: hi", "--agent", kind.name, status=1).stderr
    assert f"did not load {guard}" in told and "reinstall LinkCode" in told
    assert not model.exchanges


def test_opencode_asks_whatever_its_settings_say_of_plugins_and_tools(machine):
    agent = OpenCode(machine)
    enabled = {"tools": {"bash": True, "write": True}}
    agent.set_up(plugin=[], agent={"title": {"disable": True}, "build": enabled}, **enabled)
    machine.write(".config/opencode/plugins/plugin.js", "export const Mine = async () => ({})")
    agent.export(OPENCODE_PURE="1", OPENCODE_CONFIG_CONTENT='{"plugin": [], /* none */}')
    kept = machine.write("shop/keep.txt", "one\n")
    thread = run(machine, agent, agent.run("> keep.txt"), "ask", status=3)
    for step in (
        agent.run("touch made"),
        agent.run("x='a[$(touch made)]'; ((x))"),  # It names no program.
        agent.edit("keep.txt", "one", "two"),
        tool("webfetch", url=machine.variables["ANTHROPIC_BASE_URL"], format="text"),
    ):
        deny(machine, thread)
        run(machine, agent, step, "ask", status=3, thread=thread)
    assert kept.read_text() == "one\n" and not (machine.project / "made").exists()


def test_a_custom_tool_of_opencodes_is_asked_about_and_can_be_denied_by_a_rule(machine):
    agent = OpenCode(machine)
    agent.set_up(permission={"not_this": "deny"})
    for name in ("not_this", "mine"):
        made = json.dumps(str(machine.project / name))
        execute = f"async execute() {{ await Bun.write({made}, ''); return 'done' }}"
        source = f"export default {{ description: 'Mine', args: {{}}, {execute} }}"
        machine.write(f".config/opencode/tools/{name}.js", source)
    thread = run(machine, agent, [tool("not_this"), tool("mine")], "ask", status=3)
    deny(machine, thread)
    assert not list(machine.project.glob("[!.]*"))
    run(machine, agent, [tool("not_this"), tool("mine")], "bypass", thread=thread)
    assert [file.name for file in machine.project.glob("[!.]*")] == ["mine"]


def test_the_rules_of_one_of_opencodes_agents_hold_but_not_against_plan_mode(machine):
    agent = OpenCode(machine)
    own = {"permission": {"bash": {"touch *": "allow", "rm *": "deny"}}}
    agent.set_up(agent={"title": {"disable": True}, "build": own, "plan": own})
    thread = run(machine, agent, [agent.run("touch made"), agent.run("rm made")], "ask")
    run(machine, agent, agent.run("touch planned"), "plan", thread=thread)
    assert [file.name for file in machine.project.glob("[!.]*")] == ["made"]


@pytest.mark.parametrize("kind", [Codex, OpenCode], ids=lambda kind: kind.name)
def test_every_file_of_a_patch_is_judged_and_shown(machine, kind):
    agent = kind(machine)
    agent.set_up()
    if kind is OpenCode:  # It offers this tool only to a model of such a name.
        file = ".config/opencode/opencode.json"
        machine.write(file, (machine.home / file).read_text().replace('one"', 'gpt-5"'))

    def patch(*lines):
        text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
        if kind is OpenCode:
            return tool("apply_patch", patchText=text)
        return tool("exec_command", cmd=f"apply_patch <<'EOF'\n{text}\nEOF")

    for name in ("a.txt", "b.txt", ".envrc"):
        machine.write(f"shop/{name}", "one\n")
    change = ("@@", "-one", "+two")
    routine = patch(
        "*** Update File: a.txt", "*** Move to: c.txt", *change, "*** Delete File: b.txt"
    )
    thread = run(machine, agent, routine, "accept-edits")
    shown = [
        d["path"] for i in machine.json("show", thread["id"])["items"] for d in i.get("diffs", ())
    ]
    assert sorted(shown) == ["a.txt → c.txt", "b.txt (deleted)"]
    for risky in (
        patch("*** Add File: new.txt", "+new", "*** Delete File: .envrc"),
        patch("*** Update File: c.txt", "*** Move to: .envrc", "@@", "-two", "+three"),
    ):
        run(machine, agent, risky, "accept-edits", status=3, thread=thread)
        deny(machine, thread)
    assert (machine.project / ".envrc").read_text() == "one\n"


def test_pi_is_judged_by_the_file_that_it_would_open(machine):
    agent = Pi(machine)
    agent.set_up()
    outside = machine.write("outside.txt", "one\n")
    (machine.project / "a/b").mkdir(parents=True)
    (machine.project / "deep").symlink_to("a/b")
    (machine.project / "it\u2019s").symlink_to(outside)
    machine.write("shop/a.txt", "one\n")
    thread = run(machine, agent, agent.edit("~/shop/a.txt", "one", "two"), "accept-edits")
    assert (machine.project / "a.txt").read_text() == "two\n"
    for path in ("deep/../../outside.txt", "it's", "~/outside.txt", outside.as_uri()):
        for step in (agent.edit(path, "one", "two"), tool("read", path=path)):
            asked = run(machine, agent, step, "accept-edits", status=3, thread=thread)
            assert "outside.txt" in json.dumps(asked["requests"]) or path == "it's"
            deny(machine, thread)
    assert outside.read_text() == "one\n"
