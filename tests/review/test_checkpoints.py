"""Checkpoints are private, bounded and exact."""

import os
import random
import subprocess
import zlib

import pytest

from linkcode_tui.demo.model_api import tool
from linkcode_tui.git import archive, checkout
from linkcode_tui.model.errors import LinkCodeError
from tests.support.agents import Claude
from tests.support.repositories import commit_files, git
from tests.support.waiting import eventually


def files_in(folder):
    return sorted(file for file in folder.rglob("*") if file.is_file())


def holding(folder, secret):
    """LinkCode stores its copies without compression, and git in loose objects with it."""

    def content(file):
        try:
            return zlib.decompress(file.read_bytes())
        except zlib.error:
            return file.read_bytes()

    return [file for file in files_in(folder) if secret in content(file)]


async def test_nothing_is_in_the_repository_or_for_others_to_read(host, machine, shop):
    machine.write("shop/deploy.pem", "PRIVATE-KEY").chmod(0o600)
    machine.write("shop/notes.md", "PRIVATE-NOTES")
    git(shop, "config", "core.sharedRepository", "all")
    before, data = files_in(shop / ".git"), machine.paths.data
    await host.turn(thread_id := await host.draft(), "bash: rm notes.md; echo new > c.txt")
    for scope in ("thread", "uncommitted", 0):
        await host.diffs(thread_id, list((await host.changeset(thread_id, scope)).files))
    await host.rewind_to(thread_id, 1, "all")
    assert (shop / "notes.md").read_text() == "PRIVATE-NOTES"
    assert files_in(shop / ".git") == before
    assert holding(data, b"PRIVATE-NOTES") and holding(data, b"PRIVATE-KEY")
    for folder in (machine.paths.checkpoints, machine.paths.scratch):
        assert not folder.stat().st_mode & 0o077
    await host.close(thread_id)
    assert not holding(data, b"PRIVATE-")


@pytest.mark.parametrize("directory", ["notes", "."])
async def test_a_repository_of_dotfiles_gives_up_no_secret(host, machine, model, directory):
    home = machine.home
    git(home, "init", "-q")
    git(home, "config", "status.showUntrackedFiles", "no")
    for name in (".ssh/id_ed25519", ".aws/credentials"):
        machine.write(name, "PRIVATE-KEY")
    file = machine.write("notes/todo.md", "one\n")
    git(home, "add", "notes/todo.md")
    git(home, "commit", "-qm", "Start")
    model.scenes["go"] = Claude(machine).edit(file, "one", "two")
    await host.turn(thread_id := await host.draft(directory=home / directory), "go")
    assert await host.changed(thread_id, "uncommitted") == ["M notes/todo.md"]
    await host.rewind_to(thread_id, 1)
    assert file.read_text() == "one\n"
    for folder in (home / ".git", machine.paths.checkpoints, machine.paths.scratch):
        assert not holding(folder, b"PRIVATE-KEY") and not holding(folder, b"SQLite format")


async def test_untracked_files_outside_the_directory_are_read_only_if_written(
    host, machine, shop, model
):
    machine.write("shop/other/key.pem", "PRIVATE-KEY")
    machine.write("shop/part/own.txt", "one\n")
    model.scenes["go"] = [
        tool("Write", file_path=str(shop / "other/new.txt"), content="new\n"),
        *Claude(machine).edit("a.txt", "one", "two"),
        Claude(machine).run("rm own.txt"),
    ]
    model.scenes["again"] = Claude(machine).edit("other/new.txt", "new", "newer")
    thread_id = await host.draft(directory=shop / "part")
    for prompt in ("go", "again"):
        await host.turn(thread_id, prompt)
    assert await host.changed(thread_id) == ["M a.txt", "A other/new.txt", "D part/own.txt"]
    preview = await host.rewind_to(thread_id, 1)
    assert (len(preview.files), preview.kept) == (3, {})
    assert not holding(machine.paths.data, b"PRIVATE-KEY")


async def test_the_oldest_make_room_and_rewind_says_so(host, machine, shop, monkeypatch):
    monkeypatch.setattr(archive, "ALL_BYTES", 7 << 20)
    thread_id, chance = await host.draft(), random.Random(0)
    for number in range(6):
        (shop / "unrelated.bin").write_bytes(chance.randbytes(1 << 20))
        (shop / f"{number}.bin").write_bytes(chance.randbytes(2 << 20))
        await host.turn(thread_id, f"bash: rm {number}.bin")
    sizes = [
        sum(file.stat().st_size for file in files_in(folder))
        for folder in (machine.paths.checkpoints, machine.paths.scratch)
    ]
    assert sizes[0] <= 7 << 20 and sizes[1] < 4 << 20
    assert (await host.changeset(thread_id, 0)).left_out == ("0.bin",)
    preview = await host.rewind_to(thread_id, 1)
    assert [file.path for file in preview.files] == ["3.bin", "4.bin", "5.bin"]
    assert preview.kept == {f"{n}.bin": "its checkpoint was let go to make room" for n in range(3)}


@pytest.mark.parametrize(
    ("attributes", "setting", "content"),
    [
        ("* filter=strip", "filter.strip.clean=grep -v ^output", b"cell\noutput 42\n"),
        ("* filter=upper", "filter.upper.clean=tr a-z A-Z", b"same size\n"),
        ("* text=auto", "core.eol=lf", b"one\r\ntwo\r\n"),
        ("", "core.autocrlf=input", b"one\r\ntwo\r\n"),
        ("* eol=crlf", "core.eol=lf", b"one\ntwo\n"),
        ("* ident", "core.eol=lf", b"$Id: kept $\n"),
        ("* working-tree-encoding=UTF-16LE", "core.eol=lf", "café\n".encode("utf-16-le")),
    ],
)
@pytest.mark.parametrize("is_committed", [True, False])
async def test_the_very_bytes_come_back(
    host, machine, shop, attributes, setting, content, is_committed
):
    machine.write("shop/.git/info/attributes", attributes.replace("*", "book"))
    git(shop, "config", *setting.split("=", 1))
    (shop / "book").write_bytes(content)
    if is_committed:
        commit_files(machine)
    await host.turn(thread_id := await host.draft(), "bash: echo new > book")
    assert (await host.rewind_to(thread_id, 1, "all")).kept == {}
    assert (shop / "book").read_bytes() == content
    await host.undo_rewind(thread_id)
    assert (shop / "book").read_bytes() == b"new\n"


async def test_what_cannot_come_back_exactly_is_left_and_named(host, machine, shop, model):
    machine.write("shop/.git/info/attributes", "mixed text")
    (shop / "mixed").write_bytes(b"one\r\ntwo\n")
    commit_files(machine)
    git(shop, "update-index", "--skip-worktree", "b.txt")
    git(shop, "init", "-q", "inner")
    for name, content in {".env": "KEY=1", "inner/x": "1", "huge": "x" * (11 << 20)}.items():
        machine.write(f"shop/{name}", content)
    model.scenes["go"] = [
        *Claude(machine).edit("b.txt", "one", "two"),
        Claude(machine).run("echo 2 | tee .env inner/x huge mixed; echo > .gitignore"),
    ]
    await host.turn(thread_id := await host.draft(), "go")
    preview = await host.rewind_to(thread_id, 1, "all")
    assert preview.kept == {
        ".env": "git ignores it",
        "b.txt": "git is told to skip it",
        "huge": "it is too large for a checkpoint",
        "inner/x": "it is inside another repository",
        "mixed": "git's filters or line endings would alter it",
    }
    assert (shop / ".env").read_text() == "2\n" and ".env" in (shop / ".gitignore").read_text()


async def test_rewind_works_after_the_repository_has_pruned_what_it_began_from(host, machine, shop):
    commit_files(machine, a_txt="only here\n")
    await host.turn(thread_id := await host.draft(), "bash: echo new > a.txt")
    git(shop, "commit", "-qam", "Rewritten", "--amend")
    git(shop, "reflog", "expire", "--expire=now", "--all")
    git(shop, "gc", "-q", "--prune=now")
    fork = await host.fork(thread_id)
    await host.close(thread_id)
    assert await host.changed(fork.id, 0) == ["M a.txt"]
    await host.rewind_to(fork.id, 1, "all")
    assert (shop / "a.txt").read_text() == "only here\n"


async def test_a_rewind_is_refused_once_head_has_moved(host, shop):
    await host.turn(thread_id := await host.draft(), "write: c.txt")
    preview = await host.preview_rewind(thread_id, 0)
    git(shop, "commit", "-qm", "Later", "--allow-empty")
    with pytest.raises(LinkCodeError, match="HEAD have changed"):
        await host.rewind(thread_id, 0, "own", False, preview.token)


async def test_what_a_subagent_edits_after_the_turn_is_its_threads(host, machine, shop, model):
    job = {"description": "Helper", "prompt": "help", "run_in_background": True}
    read, edit = Claude(machine).edit("a.txt", "one", "two")
    model.scenes["go"] = [tool("Agent", subagent_type="general-purpose", **job)]
    model.scenes["help"] = [model.held("it", read), edit]
    await host.say(thread_id := await host.draft(), "go")
    await eventually(lambda: len(model.requests_for("go")) == 2 and model.requests_for("help"))
    model.release("it")
    await eventually(lambda: (shop / "a.txt").read_text() == "two\n")
    await host.until(thread_id, lambda thread: not thread.at_work)
    assert [file.path for file in (await host.plan_commit(thread_id, False)).files] == ["a.txt"]


async def test_odd_repositories_and_places_have_checkpoints_too(host, machine):
    odd = machine.home / 'a:b "c"\\'
    subprocess.run(["git", "init", "-q", "--object-format=sha256", odd], check=True)
    name = os.fsdecode(b"caf\xe9\nx")
    (odd / name).write_text("one")
    await host.turn(thread_id := await host.draft(directory=odd), "bash: rm caf*; echo 1 > new")
    assert (await host.plan_commit(thread_id, False)).files[0].path == "new"
    await host.commit(thread_id, ["new"], "First")
    await host.rewind_to(thread_id, 1, "all")
    assert (odd / name).read_text() == "one" and git(odd, "ls-files") == "new"


async def test_ignored_files_that_commands_moved_or_destroyed_are_named(host, machine, shop):
    machine.write("shop/api/x.py", "x\n")
    commit_files(machine)
    for name in (".env", "api/.env", "old.log", "moved.log"):
        machine.write(f"shop/{name}", f"{name}\n")
    script = "mv moved.log kept; cp a.txt .env; rm -rf api; rm *.log; echo 1 > new.log"
    await host.turn(thread_id := await host.draft(), f"bash: {script}")
    preview = await host.rewind_to(thread_id, 1, "all")
    assert list(preview.kept) == [".env", "api/.env", "kept", "moved.log", "old.log"]
    assert [(shop / it).exists() for it in ("kept", "api/x.py", "new.log")] == [True, True, False]


async def test_modes_that_git_overlooks_stay(host, machine, shop, model):
    git(shop, "config", "core.fileMode", "false")
    (file := shop / "a.txt").chmod(0o750)
    model.scenes["go"] = Claude(machine).edit("a.txt", "one", "two")
    await host.turn(thread_id := await host.draft(), "go")
    await host.rewind_to(thread_id, 1)
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("one\n", 0o750)


async def test_checkpoints_come_back_once_git_is_quick_again(host, machine, shop, monkeypatch):
    thread_id = await host.draft()
    with monkeypatch.context() as slow:
        slow.setattr(checkout, "STATUS_SECONDS", 0)
        for _ in range(2):
            await host.turn(thread_id, "say: hi")
    assert "This turn has no checkpoint." in await host.texts(thread_id)
    await host.turn(thread_id, "words: 100")
    await host.turn(thread_id, "write: c.txt")
    assert [turn.files for turn in await host.turns(thread_id)] == [None, None, None, 1]
