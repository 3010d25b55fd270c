import random
import shlex
import subprocess

import pytest

from linkcode_tui.agents.tools import Tool, Toolbox, other_request
from linkcode_tui.model.approvals.requests import ROUTINE_EDITS, Access
from linkcode_tui.model.approvals.routine import FAMILIES
from linkcode_tui.model.approvals.rules import Rule, prefix_for
from linkcode_tui.model.approvals.shell import simple_words, unwrap
from linkcode_tui.model.errors import LinkCodeError
from tests.support.repositories import commit_files

HERE = "/home/me/shop"


def running(command):
    return Access(tool="Run", subject=command, is_command=True)


def rule_for(access, prefix=None):
    prefix = prefix_for(access, HERE) if prefix is None else prefix
    return Rule(access=access, prefix=prefix, agent="a", directory=HERE, thread_id="t")


def rule_from(command):
    return rule_for(running(command))


def covers(rule, command):
    return rule.covers(running(command), HERE)


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ("pytest -xq tests/a.py::b -k 'a or b' --tb=short", "pytest *"),
        (f"pytest {HERE}/tests", "pytest *"),
        ("uv run -q pytest -n4", "uv run -q pytest *"),
        ("uv run python3.12 -m mypy .", "uv run python3.12 -m mypy *"),
        ("npx jest src", "npx jest *"),
        ("npm test -- --runInBand", "npm test *"),
        ("go test ./... -count=1", "go test *"),
        ("git log --oneline -5 main..HEAD", "git log *"),
        ("touch notes", "touch *"),
        (f"mkdir -p ./a {HERE}/b.c", "mkdir *"),
        ("pytest -q 2>&1", "pytest *"),
        ("grep -n '^def' a.py 2>/dev/null", "grep *"),
        ("ls *.py", "ls *"),
        ("npm run build", "npm run build *"),
        ("tsc --noEmit a.ts", "tsc --noEmit *"),
        ("python -m unittest -k slow tests.unit.test_a.TestB tests/a.py", "python -m unittest *"),
    ],
)
def test_a_routine_command_is_offered_with_its_family(command, pattern):
    rule = rule_from(command)
    assert rule.label == f'"{pattern}"' and covers(rule, command) and not rule.is_dormant


@pytest.mark.parametrize(
    "command",
    [
        *("gh repo view", "aws s3 ls", "psql -c 'select 1'", "crontab -l", "alembic upgrade head"),
        *("make test", "npm run deploy", "find . -name a", "git commit -m a", "git branch"),
        *("git -c core.pager=x log", "git diff --output=a", "FOO=1 pytest", "env pytest"),
        *("./pytest", "/tmp/git status", "pytest-evil", "'git status'", "uv run --with a pytest"),
        *("npx pytest", "npx ls", "python -m git status", "python pytest", "pytest && ls"),
    ],
)
def test_any_other_is_offered_exactly(command):
    rule = rule_from(command)
    assert rule.label == f'"{command}"' and covers(rule, command)
    assert not covers(rule, f"{command} more")


@pytest.mark.parametrize(
    ("allowed", "more"),
    [
        ("git diff", ["--output=a", "--outp a", "--ext-diff", "--no-index a b", "-O a", "*"]),
        ("pytest", ["--basetemp=src", "-p evil", "-xpevil", "-c a", "@a", "/tmp/a.py", "../a"]),
        ("pytest", ["--cov-report=xml:a", "--cov=/etc", f"{HERE}/../a", f"{HERE}2/a"]),
        ("go test", ["-exec a", "-toolexec=a", "-o a"]),
        ("cargo test", ["--config a", "--manifest-path a", "-Z a"]),
        ("npm test", ["--script-shell=a", "--prefix a", "-- --globalSetup a"]),
        ("ruff check", ["--fix", "--output-file a", "-o a"]),
        ("rg", ["--pre sh a", "-z a"]),
        ("cat", ["~/.ssh/id_rsa", "/etc/passwd", ".?/a", "a/../../b"]),
        ("touch", [".git/index.lock", ".GIT/a", ".g*/a"]),
        ("touch", [".claude/settings.json", "a/.envrc", "githooks/pre-commit", "opencode.json"]),
        ("mkdir", ["-p .claude/hooks", f"{HERE}/.codex", "git*/a"]),
        ("tsc --noEmit", ["false", "null", "'false' a.ts"]),
        ("python -m unittest", ["os.sync", "tests.test_a.os.sync", "test.regrtest", "-- -k a.b"]),
        ("npm run build", ["src", "-- --outDir=src", "--prefix a"]),
        ("grep", ["a *", "'a' ^b", "a 2>b", "a 2>&1 >b", "a >b 2>&1", "a 2>/dev/null2"]),
    ],
)
def test_a_family_stops_at_what_writes_runs_or_leaves_the_project(allowed, more):
    rule = rule_from(allowed)
    assert rule.prefix and not [tail for tail in more if covers(rule, f"{allowed} {tail}")]


def test_nothing_that_a_git_wildcard_covers_changes_a_file(machine):
    commit_files(machine, a_txt="one\n")
    machine.write("shop/a.txt", "two\n")
    machine.write("shop/--output=planted", "")
    [git] = [family for family in FAMILIES if "git diff" in family.commands]
    atoms = [*git.options.split(), *(f"-{letter}" for letter in git.letters)]
    atoms += ["--output=b", "--output", "--out=b", "-o", "a.txt", "HEAD", "*", "-*", "?-*"] * 4
    rng, covered = random.Random(1), []
    for _ in range(300):
        start = rng.choice(git.commands.split(", "))
        if covers(rule_from(start), command := " ".join([start, *rng.sample(atoms, 2)])):
            covered.append(command)

    def files():
        return {it.name: it.read_bytes() for it in machine.project.iterdir() if it.is_file()}

    before = files()
    subprocess.run(["sh", "-c", "\n".join(covered)], cwd=machine.project, capture_output=True)
    assert len(covered) > 100 and files() == before


def test_random_rules_cover_their_request_and_no_more_than_their_label_says():
    rng = random.Random(2)
    starts = ["pytest", "git", "git diff", "uv run", "npx", "python -m", "gh repo", "A=1", "rm"]
    atoms = [*starts, "-x", "--output=a", "a", "'a b'", "*", "../a", ";", "$(a)", "x" * 90, "\n"]

    def command():
        return " ".join([rng.choice(starts), *rng.choices(atoms, k=rng.randint(0, 3))])

    others, accepted = [command() for _ in range(60)], 0
    for _ in range(400):
        asked = command()
        rule = rule_from(asked)
        kept = asked.split(" ")[: rng.randint(0, 3)]
        typed = rng.choice([" ".join([*kept, "*"]), command(), f"{command()} *"])
        try:
            rules = [rule, rule.edited(typed, HERE)]
            accepted += 1
        except LinkCodeError as error:
            assert error.hint
            rules = [rule]
        for rule in rules:
            label = rule.choice().label
            assert covers(rule, asked) and not rule.is_dormant
            assert rule.pattern in label or (not rule.prefix and "exactly this request" in label)
            for other in (it for it in others if it != asked and covers(rule, it)):
                shown = shlex.split(rule.pattern)
                assert shown.pop() == "*" and simple_words(other)[: len(shown)] == shown
    assert accepted > 50


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("*", "every command"),
        ("", "plain words"),
        ("gh * view *", "plain words"),
        ("gh repo*", "plain words"),
        ("gh repo; rm *", "plain words"),
        ("gh pr *", "does not cover"),
        ("gh repo", "does not cover"),
    ],
)
def test_a_bad_pattern_is_refused_with_the_reason(pattern, reason):
    with pytest.raises(LinkCodeError, match=reason):
        rule_from("gh repo view a").edited(pattern, HERE)


def test_narrowing_a_family_lets_nothing_new_in():
    rule = rule_from("pytest tests").edited("pytest tests *", HERE)
    assert covers(rule, "pytest tests -x") and not covers(rule, "pytest tests --basetemp=src")


def test_a_label_tells_a_glob_from_a_wildcard_and_names_the_conditions():
    assert rule_from("rm *").label == 'exactly "rm *"'
    assert not covers(rule_from("rm *").edited("rm *", HERE), "rm a")
    loose = rule_for(running("pytest").but(tool="Run outside the sandbox"))
    assert loose.label == '"pytest *" (Run outside the sandbox)'


def test_a_stored_wildcard_stays_in_force_only_if_it_would_still_be_offered():
    assert covers(rule_for(running("git status"), ("git", "status")), "git status -s")
    assert rule_for(ROUTINE_EDITS).covers(ROUTINE_EDITS, HERE)
    assert not rule_for(ROUTINE_EDITS).is_dormant
    for old, asked in [
        (rule_for(running("gh repo view"), ("gh", "repo")), running("gh repo view")),
        (rule_for(running("uv run a"), ("uv", "run")), running("uv run pytest")),
        (rule_for(Access(tool="db query")), other_request("db query", "", "{}").access),
    ]:
        assert old.is_dormant and old.pattern.endswith(" *") and not old.covers(asked, HERE)
        assert old.awaits_confirmation_for(asked, HERE)
        assert old.but(confirmed=True).covers(asked, HERE)


@pytest.mark.parametrize(
    ("name", "allowed", "same", "other"),
    [
        ("mcp__db__query", {"sql": "select 1"}, {}, {"sql": "drop database shop"}),
        ("remote", {"command": "ls", "host": "test"}, {}, {"host": "live"}),
        ("fetch", {"url": "https://a.test/a"}, {"url": "https://A.test"}, {"url": "http://a.test"}),
        ("fetch", {"url": "http://a.test:3000/a"}, {}, {"url": "http://a.test:2375/a"}),
        ("fetch", {"url": "https://a.test"}, {}, {"url": "https://b.test\\@a.test"}),
        ("fetch", {"url": "http://["}, {}, {"url": "http://[a"}),
        ("find", {"path": "/a", "pattern": "*"}, {"pattern": "b"}, {"pattern": "../**"}),
    ],
)
def test_rules_for_other_tools_are_narrow(name, allowed, same, other):
    known = {"fetch": Tool("Fetch", "fetch", "url"), "find": Tool("Find", "search", "pattern")}
    tools = Toolbox(known, HERE)
    rule = rule_for(tools.request(name, allowed).access)
    assert rule.covers(tools.request(name, allowed | same).access, HERE)
    assert not rule.covers(tools.request(name, allowed | other).access, HERE)


@pytest.mark.parametrize(
    "tail",
    [
        "; rm x",
        " && rm x",
        " | sh",
        " & rm x",
        "\nrm x",
        "\rrm x",
        " $(rm x)",
        " `rm x`",
        " > x",
        ' "$(rm x)"',
        " <(rm x)",
        " \\\n; rm x",
        " #'\nrm x #'",
        " ${IFS}",
        " {a,b}",
        "x",
    ],
)
def test_a_rule_never_covers_what_it_did_not_name(tail):
    assert covers(rule_from("git status -s"), "git status 'a; b'")
    assert not covers(rule_from("git status -s").but(confirmed=True), "git status" + tail)


def test_a_rule_is_for_one_tool():
    assert not rule_from("make all").covers(
        running("make all").but(tool="Run outside the sandbox"), HERE
    )


def test_what_is_called_simple_is_one_command_with_those_words_to_a_real_shell(tmp_path):
    rng = random.Random(1)
    atoms = [*"ab  ''\"\";&|$`()<>\\\n#!{}=-", "é"]
    tails = {"".join(rng.choices(atoms, k=rng.randint(1, 8))) for _ in range(20_000)}
    simple = {tail: words for tail in sorted(tails) if (words := simple_words(f"show {tail}"))}
    assert len(simple) > 200
    script = "show() { printf '<%s>' show \"$@\"; echo; }\n" + "".join(
        f"show {t}\n" for t in simple
    )
    shell = subprocess.run(["sh"], input=script, cwd=tmp_path, capture_output=True, text=True)
    assert shell.stdout.splitlines() == ["<" + "><".join(words) + ">" for words in simple.values()]


@pytest.mark.parametrize(
    ("command", "short"),
    [
        ("/bin/zsh -lc 'make test'", "make test"),
        ('/usr/bin/env bash -c "cd /work && ls"', "ls"),
        ("cd /elsewhere && ls", "cd /elsewhere && ls"),
        ("bash -c 'ls'; rm x", "bash -c 'ls'; rm x"),
        ("bash -c 'unclosed", "bash -c 'unclosed"),
    ],
)
def test_summaries_drop_only_wrappers(command, short):
    assert unwrap(command, "/work") == short
