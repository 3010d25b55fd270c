import contextlib

import pytest

from linkcode_tui.model.errors import LinkCodeError
from tests.support.github import GitHub
from tests.support.repositories import git, hook, with_remote


async def commit(host, thread_id):
    plan = await host.plan_commit(thread_id, False)
    await host.commit(thread_id, [file.path for file in plan.files], plan.message)
    return plan


async def test_a_secret_that_was_untracked_or_copied_in_is_not_committed(host, machine, shop):
    machine.write("shop/local.ini", "secret")
    machine.configure('[workspaces."~/shop"]\ncopy_files = ["local.ini"]')
    script = "git rm -q --cached a.txt; echo a.txt >> .gitignore; echo secret > a.txt"
    thread = await host.turn(await host.draft(worktree=True), f"bash: {script}")
    hook(shop / ".git", "pre-commit", "echo formatted > b.txt; git add b.txt")
    await commit(host, thread.id)
    assert git(thread.directory, "ls-tree", "--name-only", "HEAD").split() == [
        ".gitignore",
        "b.txt",
    ]
    assert git(thread.directory, "status", "--short") == "?? local.ini"


async def test_later_commits_take_what_a_thread_or_its_fork_took_back(host, shop):
    await host.turn(thread_id := await host.draft(), "bash: echo x > debug.py")
    await commit(host, thread_id)
    await host.turn(thread_id, "bash: rm debug.py; cp a.txt made.txt")
    plan = await commit(host, (await host.fork(thread_id)).id)
    assert [file.path for file in plan.files + plan.unsure] == ["debug.py", "made.txt"]
    assert git(shop, "status", "--short") == "?? made.txt"


async def test_a_merge_is_left_to_git_and_its_bases_commits_stay_private(host, machine, shop):
    bare = with_remote(machine)
    thread = await host.turn(await host.draft(worktree=True), "bash: echo ours > a.txt")
    await commit(host, thread.id)
    machine.write("shop/a.txt", "theirs\n")
    git(shop, "commit", "-qam", "Private")
    await host.turn(thread.id, "bash: git merge main; echo both > a.txt")
    git(thread.directory, "add", "a.txt")
    with pytest.raises(LinkCodeError, match="git merge is in progress"):
        await commit(host, thread.id)
    git(thread.directory, "commit", "-q", "--no-edit")
    assert len(git(thread.directory, "log", "-1", "--format=%p").split()) == 2

    with (
        contextlib.closing(GitHub(machine)),
        pytest.raises(LinkCodeError, match="1 commit of main"),
    ):
        await host.open_pull_request(thread.id, "Both")
    assert git(bare, "log", "--all", "--format=%s") == "Start"
