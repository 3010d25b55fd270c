import asyncio
import os
import shutil
from pathlib import Path

import pytest

from linkcode_tui.model.errors import DirectoryGone, LinkCodeError, Untrusted
from tests.support.repositories import commit_files, git, hook
from tests.support.waiting import eventually


async def test_setup_finishes_first_and_a_failure_keeps_the_prompt(host, machine, shop, model):
    def set_up_with(command):
        machine.configure(f'[workspaces."~/shop"]\ncopy_files = [".env"]\nsetup = "{command}"')

    machine.write("shop/.env", "KEY=1")
    set_up_with("echo no luck; exit 1")
    thread = await host.turn(await host.draft(worktree=True), "bash: cat .env ready")
    assert "setup command failed" in thread.error and not model.exchanges
    assert (await host.items(thread.id, 0, 1))[0].output == "no luck"

    os.mkfifo(gate := machine.home / "gate")
    set_up_with(f"cat {gate} > ready")
    sending = asyncio.create_task(host.turn(thread.id, "say: go on"))
    await eventually(lambda: machine.running(f"cat {gate}"))
    assert (await host.thread(thread.id)).status == "starting" and not model.exchanges
    gate.write_text("set up")
    await sending
    assert model.heard("KEY=1set up") and (await host.texts(thread.id))[-1] == "go on"
    assert not Path(thread.directory).is_relative_to(shop) and not (shop / "ready").exists()


async def test_a_repositorys_setup_needs_trust_and_a_worktree_inherits_it(host, machine, shop):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    machine.write("shop/.claude/settings.json", hooks)
    commit_files(machine, _linkcode_toml='\ufeffsetup = "touch ready"\r\n')
    thread_id = await host.draft(worktree=True)
    for file in ("settings.json", ".linkcode.toml"):
        with pytest.raises(Untrusted):
            await host.say(thread_id, "say: hi")
        report = await host.untrusted(thread_id)
        assert report.findings[0].file.endswith(file)
        await host.trust(thread_id, report.digest)
    thread = await host.turn(thread_id, "say: hi")
    assert thread.error is None and Path(thread.directory, "ready").exists()

    Path(thread.directory, ".mcp.json").write_text('{"mcpServers": {"x": {"command": "true"}}}')
    machine.write("shop/.linkcode.toml", 'setup = "touch other"')
    for doubted in (thread_id, await host.draft(worktree=True)):
        with pytest.raises(Untrusted):
            await host.say(doubted, "say: again")


async def test_nothing_goes_with_a_worktree_unless_the_user_saw_it(host, machine, shop):
    machine.write("shop/.env", "KEY=1")
    thread = await host.turn(await host.draft(worktree=True), "say: hi")
    place = Path(thread.directory)
    shutil.copy(shop / ".env", place)
    assert (await host.left_by_closing(thread.id)).is_spare

    git(place, "switch", "-q", "--detach")
    git(place, "commit", "-qm", "Adrift", "--allow-empty")
    git(place, "switch", "-q", "-")
    git(place, "commit", "-qm", "Undone", "--allow-empty")
    git(place, "reset", "-q", "HEAD~")
    git(place, "commit", "-qm", "Reworded", "--allow-empty")
    git(place, "commit", "-qm", "Unpushed", "--allow-empty", "--amend")
    for name in ("a.txt", "notes.md", "run.log"):
        (place / name).write_text("mine")
    second = await host.draft(directory=place)
    await host.settle(thread.id)
    assert "used by a new task" in await host.close(thread.id)
    await host.close(second)
    [left] = await host.worktrees()
    lost = "Adrift", "Undone", "Unpushed", "changed a.txt", "untracked notes.md", "ignored run.log"
    assert all(loss in str(left.losses) for loss in lost) and len(left.losses) == len(lost)

    (place / "later.md").write_text("mine")
    with pytest.raises(LinkCodeError, match="holds untracked later"):
        await host.remove_worktree(str(place), list(left.losses))
    assert "stays, with 1 commit" in await host.remove_worktree(
        str(place), [*left.losses, "untracked later.md"]
    )
    assert not place.exists() and git(shop, "log", "-1", "--format=%s", thread.branch) == "Unpushed"


async def test_odd_repositories_and_names_work_or_say_why(host, machine, shop):
    (machine.home / "plain").mkdir()
    for directory, base, why in (
        (machine.home / "plain", None, "not in a git repository"),
        (machine.repository("unborn"), None, "needs a commit"),
        (shop, "--all", "no branch named --all"),
    ):
        draft = await host.draft(worktree=True, base=base, directory=directory)
        with pytest.raises(LinkCodeError, match=why):
            await host.say(draft, "say: hi")
        with pytest.raises(LinkCodeError, match="not been made"):
            await host.run_shell(draft, "rm a.txt")
        assert (await host.thread(draft)).is_draft

    odd = machine.home / "-mon dépôt"
    git(machine.home, "clone", "-q", shop, odd)
    git(odd, "-c", "protocol.file.allow=always", "submodule", "add", "-q", shop, "inner")
    (odd / "sub folder").mkdir()
    git(odd, "commit", "-qm", "Add a submodule")
    git(odd, "branch", "linkcode/fix-cafe")
    git(odd, "switch", "-q", "--detach")
    hook(odd / ".git", "post-checkout", "echo refused; exit 1")
    draft = await host.draft(worktree=True, directory=odd / "sub folder")
    thread = await host.turn(draft, "--Fix  café!")
    assert (thread.error, thread.branch) == (None, "linkcode/fix-cafe-2")
    assert thread.directory.endswith("/-mon dépôt/fix-cafe-2/sub folder")
    assert (await host.texts(draft))[:2] == [
        "The worktree was made, but a git hook failed.",
        "Submodules are empty in a new worktree.",
    ]

    Path(thread.worktree.path, "inner/new.py").touch()
    assert (await host.left_by_closing(draft)).losses[0].startswith("submodule inner")
    shutil.rmtree(thread.worktree.path)
    for attempt in (host.say(draft, "say: hi"), host.changeset(draft, "thread")):
        with pytest.raises(DirectoryGone):
            await attempt
    assert "Removed" in await host.close(draft)
    assert len(git(odd, "worktree", "list").splitlines()) == 1


async def test_threads_that_change_the_same_file_both_show_it(host):
    first, second, third = [await host.draft(worktree=True) for _ in range(3)]
    for thread_id, file in ((first, "a.txt"), (second, "a.txt"), (third, "b.txt")):
        await host.say(thread_id, f"bash: echo {thread_id} > {file}")
    for one, other in ((first, second), (second, first)):
        [overlap] = (await host.until(one, lambda thread: thread.overlaps)).overlaps
        assert (overlap.thread_id, overlap.files) == (other, ("a.txt",))
    await host.settle(second)
    await host.until(first, lambda thread: not thread.overlaps)
    assert not (await host.until(third, lambda thread: not thread.at_work)).overlaps
