"""Accept edits asks about what rewind could not undo and what git would run, for every agent."""

import asyncio

import pytest

from linkcode_tui.demo.model_api import tool
from linkcode_tui.model.approvals.requests import Answer
from linkcode_tui.model.thread.selection import Selection
from tests.support.agents import AGENTS, Claude, Codex
from tests.support.repositories import commit_files, git, hook
from tests.support.waiting import eventually


async def reasons_asked(host, prompt, agent="claude", directory=None, policy="accept-edits"):
    """Each request's reason. All are denied."""
    await host.use_variables(host.machine.variables)
    place = str(directory or host.machine.project)
    thread = await host.create_draft(place, agent, None, Selection(policy=policy))
    await host.say(thread.id, prompt)
    reasons = []
    while (thread := await host.until(thread.id, lambda t: t.requests or not t.at_work)).requests:
        assert thread.requests[0].access.tool != "edits to project files"
        reasons.append(thread.requests[0].reason)
        await host.answer(thread.requests[0].id, Answer(decision="deny"))
    return thread.id, reasons


@pytest.mark.parametrize("kind", AGENTS, ids=lambda kind: kind.name)
async def test_one_rule_holds_for_every_agent(kind, machine, host, shop, model):
    (agent := kind(machine)).set_up()
    git(shop, "config", "core.hooksPath", "tools/checks")
    for name in ("tools/checks/pre-commit", ".pre-commit-config.yaml", "run.log"):
        machine.write(f"shop/{name}", "one\n")
    risky = ["run.log", "tools/checks/pre-commit", ".pre-commit-config.yaml"]
    model.scenes["go"] = [it for name in [*risky, "a.txt"] for it in agent.edit(name, "one", "two")]
    _, reasons = await reasons_asked(host, "go", agent.name)
    assert "git ignores it" in reasons[0] and len(reasons) == 3
    assert [(shop / name).read_text() for name in [*risky, "a.txt"]] == ["one\n"] * 3 + ["two\n"]


async def test_codex_is_asked_before_it_deletes_an_ignored_file(machine, host, shop, model):
    (codex := Codex(machine)).set_up()
    machine.write("shop/.env", "KEY=1\n")
    patch = "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: .env\n*** End Patch\nE"
    model.scenes["go"] = [tool("exec_command", cmd=patch)]
    _, reasons = await reasons_asked(host, "go", codex.name)
    assert reasons == ["Rewind could not bring .env back: git ignores it."]
    assert (shop / ".env").exists()


async def test_files_of_every_such_kind_are_asked_about(machine, host, shop, model):
    run_by_git = ["bin/lint.sh", "bin/inner.sh", "linked", "strip.py", "extra.ini", "package.json"]
    unheld = ["b.txt", "inner/x", "huge"]
    for name in (*run_by_git, "src/app.py"):
        machine.write(f"shop/{name}", "# one\n")
    machine.write("shop/bin/lint.sh", '# one\n. "$(dirname "$0")/inner.sh"; npm test\n')
    machine.write("shop/package.json", '{"# one": 1, "main": "src/app.py"}\n')
    commit_files(machine)
    hook(shop / ".git", "pre-commit", "sh ./bin/lint.sh")
    (shop / ".git/hooks/pre-push").symlink_to("../../linked")
    (shop / "linked").chmod(0o755)
    git(shop, "config", "filter.strip.clean", "python3 strip.py")
    git(shop, "config", "--add", "include.path", "../extra.ini")
    git(shop, "update-index", "--assume-unchanged", "b.txt")
    git(shop, "init", "-q", "inner")
    machine.write("shop/inner/x", "one\n")
    machine.write("shop/huge", "one\n" + "x\n" * (6 << 20))
    for name in (*run_by_git, *unheld, "src/app.py"):
        read, edit = Claude(machine).edit(name, "one", "two")
        model.scenes.setdefault("go", []).extend(
            [tool("Read", file_path=str(shop / name), limit=1) if name == "huge" else read, edit]
        )
    _, reasons = await reasons_asked(host, "go")
    assert reasons[:6] == [f"git or its hooks would run what {it} says." for it in run_by_git]
    assert [reason.split()[4] for reason in reasons[6:]] == unheld
    assert (shop / "src/app.py").read_text() == "# two\n"


async def test_what_it_approves_is_rewound_exactly(machine, host, shop, model):
    machine.write("shop/.git/info/attributes", "mixed text")
    (shop / "mixed").write_bytes(b"one\r\nmore\n")
    commit_files(machine)
    claude = Claude(machine)
    model.scenes["go"] = [
        tool("Write", file_path=str(shop / "new.log"), content="one\n"),
        *(it for name in ("new.log", "mixed") for it in claude.edit(name, "one", "two")),
    ]
    thread_id, reasons = await reasons_asked(host, "go")
    assert reasons == [] and (shop / "new.log").read_text() == "two\n"
    assert (await host.rewind_to(thread_id, 1, "all")).kept == {}
    assert (shop / "mixed").read_bytes() == b"one\r\nmore\n" and not (shop / "new.log").exists()


async def test_outside_a_repository_only_new_files_go_unasked(machine, host, model):
    old, new = machine.write("plain/old.txt", "one\n"), machine.home / "plain/new.txt"
    edit = Claude(machine).edit
    write = tool("Write", file_path=str(new), content="one\n")
    model.scenes["go"] = [write, *edit(new, "one", "two"), *edit(old, "one", "two")]
    _, reasons = await reasons_asked(host, "go", directory=old.parent)
    assert reasons == ["Rewind could not bring old.txt back: no checkpoint holds it."]
    assert (old.read_text(), new.read_text()) == ("one\n", "two\n")


async def test_what_hook_managers_run_is_asked_about_and_no_more(host, machine, shop, model):
    run = ["web/package.json", "scripts/lint.js", "hooks.d/10-check.sh", "eslint.config.js"]
    ordinary = ["src/settings.py", "Dockerfile", "src/legacy.js"]
    for name in run + ordinary:
        machine.write(f"shop/{name}", "one\n")
    machine.write("shop/package.json", '{"scripts": {"lint": "node scripts/lint.js && eslint ."}}')
    machine.write(
        "shop/.husky/pre-commit",
        'npm run lint\nfor f in hooks.d/*.sh; do sh "$f"; done\ncd web && npm test\n',
    ).chmod(0o755)
    machine.write(
        "shop/.pre-commit-config.yaml",
        "exclude: src/settings.py\nrepos:\n- hooks:\n  - name: Lint Dockerfile\n",
    )
    machine.write(
        "shop/lefthook.yml",
        "pre-commit:\n  jobs:\n  - run: eslint {staged_files}\n    exclude: [src/legacy.js]\n",
    )
    commit_files(machine)
    git(shop, "config", "core.hooksPath", ".husky")
    model.scenes["go"] = [
        it for name in run + ordinary for it in Claude(machine).edit(name, "one", "two")
    ]
    _, reasons = await reasons_asked(host, "go")
    assert [it.split()[7] for it in reasons] == run


async def test_a_file_that_the_user_saved_during_the_turn_comes_back(host, machine, shop, model):
    path = str(shop / "idea.md")
    model.scenes["go"] = [
        model.held("it", tool("Read", file_path=path)),
        tool("Write", file_path=path, content="agent\n"),
    ]
    asking = asyncio.create_task(reasons_asked(host, "go"))
    await eventually(lambda: model.requests_for("go"))
    machine.write("shop/idea.md", "the user's idea\n")
    model.release("it")
    thread_id, reasons = await asking
    assert reasons == []
    await host.rewind_to(thread_id, 1)
    assert (shop / "idea.md").read_text() == "the user's idea\n"
