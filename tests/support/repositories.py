"""Real repositories with a first commit."""

import subprocess
from pathlib import Path

IDENTITY = "[user]\nname = Test\nemail = test@example.invalid\n"


def git(directory, *words):
    done = subprocess.run(["git", *words], cwd=directory, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit_files(machine, **files):
    """Names have `_` for `.`, as in a_txt."""
    machine.write(".gitconfig", IDENTITY)
    git(machine.project, "config", "include.path", machine.home / ".gitconfig")  # for any HOME
    for name, content in files.items():
        machine.write(f"shop/{name.replace('_', '.')}", content)
    git(machine.project, "add", "--all")
    git(machine.project, "commit", "-qm", "Start", "--allow-empty")


def with_remote(machine):
    """It looks like GitHub, and pushes go to a bare repository in the scratch home."""
    bare = machine.home / "remote.git"
    git(machine.home, "init", "-q", "--bare", bare)
    git(machine.project, "remote", "add", "origin", "https://github.com/acme/shop.git")
    git(machine.project, "config", "remote.origin.pushurl", bare)
    git(machine.project, "push", "-q", "origin", "main")
    return bare


def hook(repository, name, script):
    file = Path(repository, "hooks", name)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    return file
