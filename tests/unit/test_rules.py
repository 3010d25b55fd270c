import random
import subprocess

import pytest

from linkcode_tui.model.requests import Access
from linkcode_tui.model.rules import Rule, prefix_for
from linkcode_tui.model.shell import simple_words, unwrap


def running(command):
    return Access(tool="Bash", subject=command, is_command=True)


def rule_from(command):
    access = running(command)
    return Rule(access=access, prefix=prefix_for(access), agent="a", directory="/", thread_id="t")


@pytest.mark.parametrize(
    ("command", "label"),
    [
        ("alembic upgrade head", '"alembic upgrade *"'),
        ("pytest -q tests", '"pytest *"'),
        ("uv run pytest -x", '"uv run pytest *"'),
        ("uv run python -c pass", '"uv run python -c pass"'),
        ("npm exec -- thing", '"npm exec -- thing"'),
        ("git -c core.pager=x log", '"git -c core.pager=x log"'),
        ("git reset HEAD a", '"git reset HEAD a"'),
        ("kubectl delete pod a", '"kubectl delete pod a"'),
        ("touch notes", '"touch *"'),
        ("rm -rf build", '"rm -rf build"'),
        ("/usr/bin/sudo make install", '"/usr/bin/sudo make install"'),
        ("FOO=1 make all", '"FOO=1 make all"'),
        ("make all && make install", '"make all && make install"'),
    ],
)
def test_the_rule_offered(command, label):
    rule = rule_from(command)
    assert rule.label == label and rule.covers(running(command))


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
    assert rule_from("git status -s").covers(running("git status 'a; b'"))
    assert not rule_from("git status -s").covers(running("git status" + tail))


def test_a_rule_is_for_one_tool():
    assert not rule_from("make all").covers(
        running("make all").but(tool="Bash outside the sandbox")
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
