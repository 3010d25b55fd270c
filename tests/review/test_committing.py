"""Commits beside other threads, the user, slow hooks and git's own operations."""

import asyncio
import functools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from linkcode_tui.demo.model_api import tool
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.files.review import Cancelled
from tests.support.agents import Claude
from tests.support.machine import LINKCODE
from tests.support.repositories import commit_files, git, hook
from tests.support.waiting import PATIENCE, eventually


async def commit(host, thread_id):
    plan = await host.plan_commit(thread_id, False)
    paths = [file.path for file in plan.files]
    await host.commit(thread_id, paths, f"By {thread_id}", plan.versions)
    return paths


async def planned(host, thread_id):
    plan = await host.plan_commit(thread_id, False)
    return [file.path for file in plan.files], [file.path for file in plan.unsure], plan.others


def history(shop):
    return git(shop, "log", "--format=", "--name-status").split("\n")


def stalling(machine, name="pre-commit", then=""):
    """A hook that leaves a mark, and waits until the returned file exists."""
    go = machine.home / "go"
    wait = f"touch {machine.home}/stalled-$$; until [ -e {go} ]; do sleep 0.02; done; {then}"
    hook(machine.project / ".git", name, wait)
    return go


def stalled(machine):
    return len(list(machine.home.glob("stalled-*")))


async def test_commits_at_once_each_hold_their_own_file(host, shop):
    threads = [await host.draft() for _ in range(3)]
    for round in range(3):
        for number, thread_id in enumerate(threads):
            await host.turn(thread_id, f"write: {round}{number}.txt")
        await asyncio.gather(*(commit(host, thread_id) for thread_id in threads))
    assert sorted(history(shop)[:9]) == [f"A\t{r}{n}.txt" for r in range(3) for n in range(3)]
    assert git(shop, "status", "--short") == "" and git(shop, "rev-list", "--count", "HEAD") == "10"


@pytest.mark.parametrize("name", ["pre-commit", "commit-msg", "post-commit"])
async def test_a_commit_by_the_user_meanwhile_loses_neither(host, machine, shop, name):
    await host.turn(thread_id := await host.draft(), "write: mine.txt")
    go = stalling(machine, name)
    committing = asyncio.create_task(commit(host, thread_id))
    await eventually(lambda: stalled(machine))
    machine.write("shop/users.txt", "the user's")
    git(shop, "add", "users.txt")
    git(shop, "-c", "core.hooksPath=/dev/null", "commit", "-qm", "The user's", "users.txt")
    go.touch()
    await committing
    assert sorted(history(shop)[:2]) == ["A\tmine.txt", "A\tusers.txt"]
    assert git(shop, "status", "--short") == ""


@pytest.mark.parametrize("ending", ["commit", "commit by hand", "rewind"])
async def test_what_was_committed_or_rewound_is_no_longer_its_own(
    host, machine, shop, model, ending
):
    model.scenes["first"] = Claude(machine).edit("a.txt", "one", "two")
    await host.turn(thread_id := await host.draft(), "first")
    if ending == "commit":
        await commit(host, thread_id)
    elif ending == "rewind":
        await host.rewind_to(thread_id, 1, conversation=False)
    else:
        git(shop, "commit", "-qam", "By hand")
    machine.write("shop/a.txt", (shop / "a.txt").read_text() + "the user's\n")
    await host.turn(thread_id, "write: c.txt")
    assert await planned(host, thread_id) == (["c.txt"], [], 1)

    model.scenes["again"] = Claude(machine).edit("a.txt", "the user's", "the user's\nagain")
    await host.turn(thread_id, "again")
    assert await planned(host, thread_id) == (["c.txt"], ["a.txt"], 0)


async def test_a_file_that_others_wrote_to_as_well_is_asked_about(host, machine, shop, model):
    model.scenes["go"] = [
        tool("Write", file_path=str(shop / "later.txt"), content="mine\n"),
        tool("Write", file_path=str(shop / "two  spaces.txt"), content="mine\n"),
        tool("Bash", command="echo mine >> a.txt; echo mine > new.txt; seq 3 > made.txt"),
        model.held("it"),
    ]
    await host.say(thread_id := await host.draft(), "go")
    await eventually(lambda: len(model.requests_for("go")) == 4)
    machine.write("shop/a.txt", "mine\n")
    machine.write("shop/new.txt", "mine\nthe user's\n")
    model.release("it")
    await host.until(thread_id, lambda thread: not thread.at_work)
    await host.mark_read(thread_id, 0)
    machine.write("shop/later.txt", "mine\nthe user's\n")
    own, unsure = ["made.txt", "two  spaces.txt"], ["a.txt", "later.txt", "new.txt"]
    assert await planned(host, thread_id) == (own, unsure, 0)


async def test_threads_that_share_a_worktree_commit_only_their_own(host):
    first = await host.turn(await host.draft(worktree=True), "bash: echo 1 > first.txt")
    await host.turn(await host.draft(directory=first.directory), "bash: echo 2 > second.txt")
    assert await commit(host, first.id) == ["first.txt"]


@pytest.mark.parametrize("change", ["echo more >> c.txt", "git switch -qc other", "chmod +x c.txt"])
async def test_nothing_is_committed_that_changed_since_the_plan(host, shop, change):
    await host.turn(thread_id := await host.draft(), "write: c.txt")
    plan = await host.plan_commit(thread_id, False)
    subprocess.run(change, shell=True, cwd=shop, check=True)
    with pytest.raises(LinkCodeError, match="has changed since"):
        await host.commit(thread_id, ["c.txt"], "Late", plan.versions)
    assert git(shop, "log", "--format=%s") == "Start"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("cherry-pick other", "git cherry-pick"),
        ("rebase other", "git rebase"),
        ("merge other", "git merge"),
        ("revert --no-commit HEAD", "git revert"),
        ("bisect start", "git bisect"),
    ],
)
async def test_nothing_is_changed_during_an_operation(host, shop, command, name):
    thread = await host.turn(await host.draft(worktree=True), "bash: echo new > c.txt")
    place = Path(thread.directory)
    for folder in (shop, place):
        (folder / "a.txt").write_text(str(folder))
        git(folder, "commit", "-qm", "Diverge", "a.txt")
    git(shop, "branch", "other")
    token = (await host.preview_rewind(thread.id, 0)).token
    subprocess.run(["git", *command.split()], cwd=place, capture_output=True)
    git(place, "add", "a.txt")
    before = git(place, "status"), git(place, "log", "--all")

    assert name in (await host.preview_rewind(thread.id, 0)).no_files
    for attempt in (
        host.plan_commit(thread.id, True),
        host.commit(thread.id, ["c.txt"], "Split"),
        host.rewind(thread.id, 0, "all", False, token),
    ):
        with pytest.raises(LinkCodeError, match=name):
            await attempt
    losses = (await host.left_by_closing(thread.id)).losses
    assert name in await host.close(thread.id)
    with pytest.raises(LinkCodeError, match=name):
        await host.remove_worktree(str(place), list(losses))
    assert (git(place, "status"), git(place, "log", "--all")) == before


async def test_a_refused_commit_leaves_the_index_as_it_was(host, machine, shop, model):
    machine.write("shop/b.txt", "staged\n")
    git(shop, "add", "b.txt")
    await host.turn(thread_id := await host.draft(), "write: c.txt")
    hook(shop / ".git", "commit-msg", "echo no; exit 1")
    plan = await host.plan_commit(thread_id, True)
    with pytest.raises(LinkCodeError, match="Nothing was committed"):
        await host.commit(thread_id, ["b.txt", "c.txt"], "#1 Both", plan.versions)
    assert git(shop, "status", "--short") == "M  b.txt\n?? c.txt"
    hook(shop / ".git", "commit-msg", "true")
    await host.commit(thread_id, ["b.txt", "c.txt"], "#1 Both", plan.versions)
    assert git(shop, "log", "-1", "--format=%s") == "#1 Both"


async def test_ctrl_c_ends_each_slow_hook_and_none_holds_up_a_turn(host, machine, shop):
    threads = [await host.draft(worktree=True) for _ in range(8)]
    await asyncio.gather(*(host.turn(it, "bash: echo new > c.txt") for it in threads))
    go = stalling(machine)
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # as at a terminal
    commands = [
        subprocess.Popen([LINKCODE, "commit", thread_id], env=machine.variables, preexec_fn=heed)
        for thread_id in threads[1:]
    ]
    await eventually(lambda: stalled(machine) == len(commands))
    for directory, worktree in ((machine.repository("other"), False), (shop, True)):
        draft = await host.draft(directory=directory, worktree=worktree)
        assert (await host.turn(draft, "say: hi")).error is None
    await host.rewind_to(threads[0], 1, "all")

    for command in commands:
        command.send_signal(signal.SIGINT)
    for command in commands:
        assert await asyncio.to_thread(command.wait, PATIENCE) == 130
    assert not machine.running("pre-commit")
    go.touch()
    assert git(shop, "log", "--all", "--format=%s") == "Start"
    assert await commit(host, threads[1]) == ["c.txt"]


async def test_a_commit_outlives_its_connection_and_not_a_hooks_background_job(host, machine, shop):
    await host.turn(thread_id := await host.draft(), "write: c.txt")
    go = stalling(machine)
    hook(shop / ".git", "post-commit", "sleep 600 &")
    command = subprocess.Popen(
        [LINKCODE, "commit", thread_id], env=machine.variables, start_new_session=True
    )
    await eventually(lambda: stalled(machine))
    os.killpg(command.pid, signal.SIGKILL)
    command.wait()
    go.touch()
    await eventually(lambda: machine.running("sleep 600"))
    await host.turn(thread_id, "write: d.txt")
    assert await asyncio.wait_for(commit(host, thread_id), PATIENCE) == ["d.txt"]
    assert len(machine.running("sleep 600")) == 2 and history(shop)[1] == "A\tc.txt"


async def test_a_slow_checkout_hook_holds_up_no_other_worktree(host, machine, shop):
    stalling(machine, "post-checkout")
    first, second = [await host.draft(worktree=True) for _ in range(2)]
    for thread_id in (first, second):
        await host.say(thread_id, "say: hi")
    await eventually(lambda: stalled(machine) == 2)
    assert "Removed" in await host.close(first)
    assert len(machine.running("post-checkout")) <= 2
    await host.stop(second)
    assert not machine.running("post-checkout")


async def test_a_worktree_that_was_moved_or_written_to_is_not_called_removed(host, machine, shop):
    moved = await host.turn(await host.draft(worktree=True), "say: one")
    git(shop, "worktree", "move", moved.directory, place := machine.home / "elsewhere")
    assert f"now at {place}, and stays" in await host.close(moved.id)
    assert git(place, "branch", "--show-current") == moved.branch

    thread = await host.turn(await host.draft(worktree=True), "bash: mkdir d; echo 1 > d/1")
    await host.close(thread.id)
    [left] = await host.worktrees()
    await host.turn(await host.draft(), "say: a while later")
    Path(thread.directory, "d/2").write_text("unseen")
    with pytest.raises(LinkCodeError, match="d/2 has changed since"):
        await host.remove_worktree(thread.directory, list(left.losses), left.inspected_at)


async def test_a_repository_that_git_cannot_use_gives_the_real_reason(host, machine, shop):
    async def reason(thread_id):
        await host.turn(thread_id, "say: hi")
        with pytest.raises(LinkCodeError) as refusal:
            await host.plan_commit(thread_id, False)
        notices = [
            it for it in (await host.items(thread_id, 0, 99)).values() if it.kind == "notice"
        ]
        assert notices[-1].hint == str(refusal.value) and "git init" not in notices[-1].hint
        return str(refusal.value)

    bare = machine.home / "bare"
    git(machine.home, "clone", "-q", "--bare", shop, bare / ".bare")
    machine.write("bare/.git", "gitdir: ./.bare\n")
    assert "no checkout" in await reason(await host.draft(directory=bare))
    beside = await host.turn(await host.draft(directory=bare, worktree=True), "bash: echo 1 > c")
    assert await commit(host, beside.id) == ["c"]
    assert "Kept" in await host.close(beside.id)

    thread = await host.turn(await host.draft(worktree=True), "say: hi")
    shutil.move(shop, moved := machine.home / "moved")
    assert "git worktree repair" in await reason(thread.id)
    git(moved, "worktree", "repair")
    await host.turn(thread.id, "bash: echo 1 > c")
    assert await commit(host, thread.id) == ["c"]

    if os.geteuid() == 0:
        os.chown(moved, 12345, 12345)
        assert f"safe.directory {moved}" in await reason(await host.draft(directory=moved))


async def test_the_latest_version_is_committed_among_many_untracked_files(
    host, machine, shop, model
):
    subprocess.run("mkdir -p d/e; cd d/e; seq 5100 | xargs touch", shell=True, cwd=shop, check=True)
    await host.turn(thread_id := await host.draft(), "write: main.py")
    await host.changed(thread_id, "uncommitted")
    model.scenes["go"] = Claude(machine).edit("main.py", "written", "fixed")
    await host.turn(thread_id, "go")
    assert await commit(host, thread_id) == ["main.py"]
    assert git(shop, "show", "HEAD:main.py") == "fixed"


async def test_the_users_files_stay_theirs_when_a_command_moves_them(host, machine, shop):
    for name in ("notes.txt", ".env", "b.txt"):
        machine.write(f"shop/{name}", f"the user's {name}\n")
    await host.turn(thread_id := await host.draft(), "write: mine.txt")
    script = "mv notes.txt old.txt; mv .env env.bak; cat b.txt > copy.txt; mv mine.txt moved.txt"
    await host.turn(thread_id, f"bash: {script}")
    assert await planned(host, thread_id) == (["moved.txt"], ["copy.txt", "env.bak", "old.txt"], 1)


async def test_what_plain_commands_name_is_committed_unasked(host, machine, shop, model):
    for name in ("d/1", "d/2", "e/1", "web/old.js", "run.sh"):
        machine.write(f"shop/{name}", f"{name}\n")
    commit_files(machine)
    commands = [
        "rm -r d",
        "git mv e f",
        "(cd web && rm old.js)",
        "chmod +x run.sh",
    ]
    model.scenes["go"] = [tool("Bash", command=it) for it in commands]
    await host.turn(thread_id := await host.draft(), "go")
    assert await planned(host, thread_id) == (["d/1", "d/2", "f/1", "run.sh", "web/old.js"], [], 0)


async def test_a_command_names_files_from_where_it_changed_to(host, machine, shop, model):
    machine.write("shop/web/a.txt", "web\n")
    commit_files(machine)
    model.scenes["go"] = [
        tool("Bash", command="cd web && rm a.txt && date > TODO"),
        model.held("it"),
    ]
    await host.say(thread_id := await host.draft(), "go")
    await eventually(lambda: len(model.requests_for("go")) == 2)
    machine.write("shop/TODO", "the user's\n")
    model.release("it")
    await host.until(thread_id, lambda it: not it.at_work)
    assert await planned(host, thread_id) == (["web/TODO", "web/a.txt"], ["TODO"], 0)


async def test_a_removal_from_the_index_alone_is_asked_about(host, machine, shop, model):
    await host.turn(
        thread_id := await host.draft(), "bash: git rm -q --cached b.txt; echo b.txt >> .gitignore"
    )
    assert await planned(host, thread_id) == ([".gitignore"], ["b.txt"], 0)


async def test_what_a_refusing_hook_reformats_is_asked_about(host, machine, shop, model):
    model.scenes["go"] = [
        *Claude(machine).edit("a.txt", "one", "x='two'"),
        tool("Write", file_path=str(shop / "c.txt"), content="c\n"),
    ]
    await host.turn(thread_id := await host.draft(), "go")
    hook(shop / ".git", "pre-commit", "grep -q ' = ' a.txt || { sed -i 's/=/ = /' a.txt; exit 1; }")
    with pytest.raises(LinkCodeError):
        await commit(host, thread_id)
    assert await planned(host, thread_id) == (["c.txt"], ["a.txt"], 0)


async def test_lines_that_the_user_moved_meanwhile_are_asked_about(host, machine, shop, model):
    commit_files(machine, app_py="one\nsave()\nclose()\n")
    model.scenes["go"] = [*Claude(machine).edit("app.py", "one", "two"), model.held("it")]
    await host.say(thread_id := await host.draft(), "go")
    await eventually(lambda: len(model.requests_for("go")) == 3)
    machine.write("shop/app.py", "two\nclose()\nsave()\n")
    model.release("it")
    await host.until(thread_id, lambda thread: not thread.at_work)
    assert await planned(host, thread_id) == ([], ["app.py"], 0)


async def test_a_hook_cannot_add_the_users_work(host, machine, shop):
    await host.turn(thread_id := await host.draft(), "write: c.txt")
    machine.write("shop/b.txt", "the user's\n")
    hook(shop / ".git", "pre-commit", "git add -u")
    hook(shop / ".git", "commit-msg", 'echo Checked > "$1"')
    await commit(host, thread_id)
    assert git(shop, "show", "--format=%s", "--name-only").split() == ["Checked", "c.txt"]
    assert git(shop, "diff", "--name-only") == "b.txt"


@pytest.mark.parametrize(
    ("name", "told"),
    [("pre-commit", "Nothing was committed"), ("post-commit", "cancelled its hook")],
)
async def test_a_cancelled_hook_may_tidy_up_and_the_outcome_is_told(
    host, machine, shop, name, told
):
    await host.turn(thread_id := await host.draft(), "write: c.txt")
    tidy = f"trap 'sleep 2; touch {machine.home}/tidied; exit 1' INT TERM"
    hook(shop / ".git", name, f"{tidy}; touch {machine.home}/stalled-1; sleep 100")
    committing = asyncio.create_task(commit(host, thread_id))
    await eventually(lambda: stalled(machine) and machine.running("sleep 100"))
    assert told in await host.cancel_git(thread_id)
    with pytest.raises(Cancelled, match=told):
        await committing
    assert (machine.home / "tidied").exists()
    assert git(shop, "status", "--short") == ("?? c.txt" if name == "pre-commit" else "")
