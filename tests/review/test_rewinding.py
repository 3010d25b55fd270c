import random
import shutil

import pytest

from linkcode_tui.demo.model_api import tool
from linkcode_tui.git import restoring
from linkcode_tui.git.archive import Archive
from linkcode_tui.git.baseline import Baseline
from linkcode_tui.git.checkout import Checkout, Scope
from linkcode_tui.git.files import Files
from linkcode_tui.git.location import locate
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.checkpoints import Step
from linkcode_tui.model.files.rewinding import place_in_history
from tests.support.agents import AGENTS, Claude
from tests.support.machine import ACP_AGENT
from tests.support.repositories import git, hook
from tests.support.waiting import eventually, until


@pytest.fixture(params=AGENTS, ids=lambda kind: kind.name)
def agent(request, machine):
    agent = request.param(machine)
    agent.set_up()
    return agent


async def test_each_agent_forgets_what_was_rewound_until_that_is_undone(agent, host, shop, model):
    model.scenes["first"] = agent.edit("a.txt", "one", "two")
    model.scenes["second"] = agent.edit("a.txt", "two", "three")
    thread_id = await host.draft(agent.name)
    for prompt in ("first", "second", "say: third"):
        await host.turn(thread_id, prompt)
    whole = await host.texts(thread_id)

    await host.rewind_to(thread_id, 3)
    preview = await host.rewind_to(thread_id, 2)
    assert (preview.prompt, preview.unsure) == ("second", ())
    assert (shop / "a.txt").read_text() == "two\n" and "second" not in await host.texts(thread_id)
    assert await host.search("third", 9) == []
    for _ in range(2):
        await host.undo_rewind(thread_id)
    assert (shop / "a.txt").read_text() == "three\n" and await host.texts(thread_id) == whole
    assert len(await host.search("third", 9)) == 2

    await host.rewind_to(thread_id, 2)
    await host.turn(thread_id, "recall")
    assert (await host.texts(thread_id))[-2:] == ["recall", "I recall first"]
    with pytest.raises(LinkCodeError, match="no rewind to undo"):
        await host.undo_rewind(thread_id)


async def test_the_work_of_other_threads_and_the_user_survives(host, machine, shop, model):
    lines = [f"line {number}" for number in range(20)]
    machine.write("shop/long.txt", "\n".join(lines))
    edit = Claude(machine).edit
    model.scenes["mine"] = [
        *edit("a.txt", "one", "mine"),
        *edit("long.txt", "line 0", "mine"),
        *edit(".gitignore", ".env", "mine"),
        model.held("mine", Claude(machine).run("echo made > made.txt; cp b.txt copy.txt")),
    ]
    model.scenes["theirs"] = edit("b.txt", "one", "theirs")
    mine, theirs = await host.draft(), await host.draft()
    await host.say(mine, "mine")
    await eventually(lambda: len(model.requests_for("mine")) == 7)
    await host.turn(theirs, "theirs")
    machine.write("shop/notes.md", "the user's")
    with pytest.raises(LinkCodeError, match="at work"):
        await host.preview_rewind(mine, 0)
    model.release("mine")
    await host.until(mine, lambda thread: not thread.at_work)
    assert "M b.txt" not in await host.changed(mine)
    machine.write("shop/long.txt", "\n".join(["mine", *lines[1:], "the user's"]))
    machine.write("shop/.gitignore", "mine, and the user's\n*.log\n")

    preview = await host.rewind_to(mine, 1, conversation=False)
    assert [file.path for file in preview.unsure] == ["copy.txt", "made.txt", "notes.md"]
    assert preview.kept == {".gitignore": "changed since by someone else"}
    assert {file.name: file.read_text() for file in shop.iterdir() if file.is_file()} == {
        ".gitignore": "mine, and the user's\n*.log\n",
        "a.txt": "one\n",
        "b.txt": "theirs\n",
        "copy.txt": "theirs\n",
        "long.txt": "\n".join([*lines, "the user's"]),
        "made.txt": "made\n",
        "notes.md": "the user's",
    }


async def test_checkpoints_leave_the_repository_as_the_user_sees_it(host, machine, shop):
    machine.write("shop/b.txt", "staged\n")
    git(shop, "add", "b.txt")
    for name in ("reference-transaction", "post-index-change", "post-checkout"):
        hook(shop / ".git", name, f"touch {machine.home}/hooked")
    (shop / "huge.bin").write_bytes(b"x" * (11 << 20))
    machine.configure(acp=ACP_AGENT)
    thread_id = (await host.create_draft(str(shop), "acp")).id
    index = (shop / ".git/index").read_bytes()
    for prompt in ("hello", "again"):
        await host.turn(thread_id, prompt)
    second = (await host.turns(thread_id))[1]
    preview = await host.preview_rewind(thread_id, second.index)
    assert "cannot go back" in preview.no_conversation and preview.no_files is None
    assert (await host.changeset(thread_id, "uncommitted")).left_out == ("huge.bin",)
    assert git(shop, "log", "--all", "--format=%s") == "Start" and not git(shop, "stash", "list")
    assert not git(shop, "for-each-ref", "refs/linkcode")
    await host.close(thread_id)
    assert (shop / ".git/index").read_bytes() == index and not (machine.home / "hooked").exists()


async def test_files_that_changed_after_the_preview_are_not_touched(host, shop):
    thread_id = await host.draft()
    await host.turn(thread_id, "bash: seq 20 >> a.txt")
    preview = await host.preview_rewind(thread_id, 0)
    (shop / "a.txt").write_text("one\n")
    with pytest.raises(LinkCodeError, match="have changed since"):
        await host.rewind(thread_id, 0, "all", True, preview.token)
    assert len(await host.texts(thread_id)) == 3


async def test_only_what_is_accounted_for_line_by_line_goes_unasked(host, machine, shop, model):
    for name, content in {".env": "KEY=1", "key": "secret", "crlf.txt": "one\r\n"}.items():
        machine.write(f"shop/{name}", content).chmod(0o600)
    machine.write("shop/.git/info/attributes", "crlf.txt text")
    machine.write("shop/a.txt", "one\nstale\n")
    claude = Claude(machine)
    model.scenes["go"] = [
        *claude.edit("a.txt", "one", "two"),
        tool("Write", file_path=str(shop / "plan.md"), content="plan\n"),
        claude.run("mv .env env.ini; mv b.txt c.txt; rm key; sed -i s/one/two/ crlf.txt"),
        model.held("it"),
    ]
    await host.say(thread_id := await host.draft(), "go")
    await eventually(lambda: len(model.requests_for("go")) == 5)
    machine.write("shop/a.txt", "two\n")
    machine.write("shop/plan.md", "plan\nand the user's\n")
    model.release("it")
    await host.until(thread_id, lambda thread: not thread.at_work)

    preview = await host.rewind_to(thread_id, 1)
    assert [file.label for file in preview.files] == ["c.txt → b.txt", "key"]
    assert [file.path for file in preview.unsure] == ["a.txt", "crlf.txt", "plan.md"]
    assert preview.kept == {
        ".env": "it was removed, and git ignores it",
        "env.ini": "it may be the only copy of .env",
    }
    assert (shop / "key").stat().st_mode & 0o777 == 0o600

    await host.run_shell(thread_id, "git status")
    await host.until(thread_id, lambda thread: not thread.at_work)
    await host.undo_rewind(thread_id)
    texts = await host.texts(thread_id)
    assert (texts[0], texts[-1], (shop / "key").exists()) == ("go", "git status", False)


def test_a_turn_that_a_crash_cut_off_vouches_for_no_file(machine, shop, model):
    model.scenes["go"] = [*Claude(machine).edit("a.txt", "one", "two"), model.held("it")]
    thread = machine.json("run", "go", "--policy", "bypass", "--background")["id"]
    until(lambda: len(model.requests_for("go")) == 3)
    until(lambda: b"+two" in machine.paths.database.with_suffix(".db-wal").read_bytes())
    machine.host().kill()
    until(lambda: not machine.processes())
    preview = machine.json("rewind", thread, "1")
    assert (preview["files"], preview["unsure"][0]["path"]) == ([], "a.txt")


def contents(folder):
    files = (it for it in folder.rglob("*") if ".git" not in it.parts)
    return {
        it: it.readlink() if it.is_symlink() else (it.read_bytes(), it.stat().st_mode & 0o100)
        for it in files
        if it.is_symlink() or it.is_file()
    }


@pytest.mark.parametrize("seed", range(12))
def test_any_steps_can_be_taken_back_exactly(machine, shop, seed):
    chance = random.Random(seed)
    files = Files(Checkout(locate(str(shop)), Scope(), machine.home / "scratch"))
    archive = Archive(machine.home / "kept")
    objects = archive.objects("thread", files)

    def change():
        names = chance.choices(["a.txt", "-é x", "d", ":(glob)*"], k=chance.randint(1, 2))
        for parent in (shop / names[0], file := shop.joinpath(*names)):
            if parent.is_symlink() or parent.is_file():
                parent.unlink()
        shutil.rmtree(file, ignore_errors=True)
        file.parent.mkdir(exist_ok=True)
        if (kind := chance.random()) < 0.6:
            file.write_bytes(chance.randbytes(9))
            file.chmod(chance.choice([0o644, 0o755]))
        elif kind < 0.8:
            file.symlink_to("nowhere")

    states, steps = [], []
    for number in range(6):
        states.append(contents(shop))
        baseline = Baseline.take(files, "thread", archive.baseline_folder("thread"), b"", ())
        for _ in range(3):
            change()
        archive.add("thread", files, changes := baseline.changes((), ()))
        baseline.release()
        steps.append(Step(number=number, started_at=0, checkout=str(shop), files=changes))
        if chance.random() < 0.5:
            git(shop, "add", "--all")
            git(shop, "commit", "-qm", "More", "--allow-empty")
    for start in (5, 2, 0):
        plan = restoring.plan(files, objects, steps[start:])
        restoring.restore(files.checkout, objects, plan, plan.sure, b"")
        assert (contents(shop), plan.kept) == (states[start], {})
        del steps[start:]


@pytest.mark.parametrize(
    ("ours", "target", "theirs", "place"),
    [
        ("a b c", 2, "a b c", 2),
        ("a a a", 1, "a a a", 1),
        ("a lost c", 2, "a c", 1),
        ("a /command c", 1, "a expanded c", 1),
        ("a b lost", 2, "a b", 2),
    ],
)
def test_a_prompt_is_found_in_a_history_that_differs(ours, target, theirs, place):
    assert place_in_history(ours.split(), target, theirs.split()) == place
