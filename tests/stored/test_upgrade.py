"""A data folder and a repository that the first release used, opened by this one."""

import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.agents import Claude
from tests.support.repositories import commit_files, git
from tests.support.waiting import PATIENCE, until

RELEASE = "d989569"
BYPASS = "--policy", "bypass"


@pytest.fixture
def released(machine):
    """Runs a command of that release, taken from this clone's history."""
    archive = ["git", "-c", "safe.directory=*", "archive", RELEASE, "linkcode_tui"]
    done = subprocess.run(archive, cwd=Path(__file__).parents[2], capture_output=True)
    if done.returncode:
        pytest.skip("This copy of the project has no history")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as files:
        files.extractall(machine.home / "old", filter="data")

    def run(*arguments):
        variables = machine.variables | {"PYTHONPATH": str(machine.home / "old")}
        command = [sys.executable, "-c", "from linkcode_tui.__main__ import main; main()"]
        options = {"cwd": machine.project, "env": variables, "timeout": PATIENCE}
        return json.loads(subprocess.check_output([*command, *arguments, "--json"], **options))

    return run


def test_checkpoints_move_out_of_the_repository_and_still_rewind(machine, model, released):
    shop, edit = machine.project, Claude(machine).edit
    commit_files(machine, a_txt="one\n", crlf_txt="one\r\n", _gitattributes="crlf.txt eol=crlf")
    machine.write("shop/deploy.pem", "secret").chmod(0o600)
    machine.write("shop/stashed.txt", "also in a dropped stash")
    model.scenes["first"] = [*edit("a.txt", "one", "two"), *edit("crlf.txt", "one", "two")]
    thread = released("run", "first", *BYPASS)["id"]
    released("run", "bash: rm deploy.pem", "--thread", thread)
    released("run", "write: c.txt", "--thread", thread)
    released("rewind", thread, "3", "--yes")
    in_worktree = released("run", "bash: echo new > new.txt", "--worktree", *BYPASS)["id"]
    shown = [released("rewind", thread), released("diff", thread, "--turn", "1", "--stat")]
    until(lambda: not machine.host())
    git(shop, "stash", "-qu", "--", "stashed.txt")
    stash = git(shop, "rev-parse", "stash")
    git(shop, "stash", "drop", "-q")
    git(shop, "update-ref", "refs/linkcode/of-another-data-folder/x", "HEAD^{tree}")
    secret = subprocess.check_output(["git", "hash-object", "--stdin"], input=b"secret").decode()
    assert git(shop, "cat-file", "-p", secret.strip()) == "secret"

    machine.cli("list")
    until(lambda: not machine.host())
    assert len(git(shop, "for-each-ref", "refs/linkcode").splitlines()) == 1
    assert secret.strip() not in git(shop, "cat-file", "--batch-all-objects", "--batch-check")
    assert git(shop, "show", f"{stash}^3:stashed.txt") == "also in a dropped stash"
    git(shop, "gc", "-q", "--prune=now")
    assert [
        machine.json("rewind", thread),
        machine.json("diff", thread, "--turn", "1", "--stat"),
    ] == shown

    machine.cli("rewind", thread, "--undo")
    assert (shop / "c.txt").exists()
    assert machine.json("commit", thread)["files"] == ["a.txt", "c.txt", "crlf.txt"]
    machine.cli("rewind", thread, "1", "--yes")
    restored = [(shop / name).read_bytes() for name in ("a.txt", "crlf.txt", "deploy.pem")]
    assert restored == [b"one\n", b"one\r\n", b"secret"]
    assert (shop / "deploy.pem").stat().st_mode & 0o777 == 0o600
    assert machine.json("rewind", in_worktree, "1", "--unsure")["files"][0]["path"] == "new.txt"


def test_a_repository_that_is_away_keeps_its_checkpoints_until_it_is_back(machine, released):
    commit_files(machine)
    thread = released("run", "write: c.txt", *BYPASS)["id"]
    until(lambda: not machine.host())
    (machine.project / ".git").rename(machine.home / "away")
    assert machine.json("rewind", thread)[0]["files"] == 1
    until(lambda: not machine.host())
    (machine.home / "away").rename(machine.project / ".git")
    machine.cli("rewind", thread, "1", "--yes")
    assert not (machine.project / "c.txt").exists()


def test_this_client_commits_and_rewinds_through_that_releases_host(machine, model, released):
    commit_files(machine)
    released("run", "hold: it", "--background")
    thread = machine.json("run", "bash: echo 1 > c.txt", "--worktree", *BYPASS)
    assert machine.json("commit", thread["id"])["files"] == ["c.txt"]
    machine.cli("rewind", thread["id"], "1", "--unsure", "--yes")
    machine.cli("thread", "close", thread["id"])
    assert machine.json("worktrees", "--remove", thread["branch"], "--force") == []
    assert git(machine.project, "for-each-ref", "refs/linkcode") and len(machine.json("list")) == 1


def test_a_wildcard_that_is_no_longer_offered_asks_once_more(machine, model, released):
    gh = machine.write("bin/gh", '#!/bin/sh\necho "$2" >>"$HOME/ran"\n')
    gh.chmod(0o755)
    machine.variables["PATH"] = f"{gh.parent}:{machine.variables['PATH']}"
    thread = released("run", "bash: gh repo view", "--background")["id"]
    [request] = until(lambda: released("show", thread)["requests"])
    released("answer", request["id"], "always")
    released("wait", thread)
    released("run", "bash: gh repo list", "--thread", thread)
    until(lambda: not machine.host())

    machine.cli("run", "bash: gh repo delete", "--thread", thread, "--background")
    [request] = until(lambda: machine.json("show", thread)["requests"])
    assert (machine.home / "ran").read_text().split() == ["view", "list"]
    machine.cli("answer", request["id"], "always", "--pattern", "gh repo *")
    machine.cli("wait", thread)
    machine.cli("run", "bash: gh repo sync", "--thread", thread)
    assert (machine.home / "ran").read_text().split() == ["view", "list", "delete", "sync"]
