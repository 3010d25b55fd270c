import itertools
import random
import unicodedata

import pytest

from linkcode_tui.git.repository import project_of
from linkcode_tui.model.conversation.diffs import diff_texts
from linkcode_tui.model.conversation.hand_off import hand_off_message
from linkcode_tui.model.conversation.items import Message
from linkcode_tui.model.conversation.tasks import Task, as_tree
from linkcode_tui.model.text import one_line, shorten, visible
from linkcode_tui.model.thread.life import Life
from linkcode_tui.model.thread.selection import Pick, Selection, carry_over


@pytest.mark.parametrize(
    ("process", "in_turn", "requests", "status"),
    [
        ("absent", True, 1, "stopped"),
        ("starting", False, 0, "starting"),
        ("ready", False, 0, "idle"),
        ("ready", True, 0, "running"),
        ("ready", True, 2, "awaiting_input"),
        ("ready", False, 1, "awaiting_input"),
    ],
)
def test_status(process, in_turn, requests, status):
    life = Life("stopped" if process == "absent" else process, in_turn, process == "ready")
    assert life.status(is_asking=requests > 0) == status


def test_what_a_new_thread_carries_over():
    policies = ["ask", "plan", "bypass", "an-agents-own-mode"]
    for policy, agent, directory, default, from_cli in itertools.product(
        policies, "ab", "xy", [None, "default"], [False, True]
    ):
        before = Pick(
            selection=Selection(model="m", effort="e", policy=policy), agent="a", directory="x"
        )
        after = carry_over(
            before, agent=agent, directory=directory, workspace_model=default, from_cli=from_cli
        )
        may_be_loose = (agent, directory, from_cli) == ("a", "x", False)
        assert after.policy == (policy if policy in ("ask", "plan") or may_be_loose else None)
        assert after.model == (default or ("m" if agent == "a" else None))
        assert after.effort == ("e" if agent == "a" else None)


def test_visible_text_has_no_controls_or_direction_overrides():
    shown = visible("".join(map(chr, range(0x10000))))
    assert {c for c in shown if unicodedata.category(c) in ("Cc", "Cs")} == {"\t", "\n"}
    overrides = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
    assert not overrides & set(map(unicodedata.bidirectional, shown))
    assert visible(shown) == shown and visible("👩‍💻 é ⚠️") == "👩‍💻 é ⚠️"


def test_shortening_keeps_both_ends():
    assert shorten("a" + "-" * 1000 + "z", 4) == "a-\n… 998 characters left out …\n-z"
    assert one_line("\n  two\twords \n more", 10) == "two words…"


def apply_hunks(old, hunks):
    result, position = [], 0
    for line in hunks.split("\n") if hunks else ():
        if line.startswith("@@"):
            start = int(line.split()[1][1:]) - 1
            result, position = result + old[position:start], start
        elif line[0] == "+":
            result.append(line[1:])
        else:
            assert old[position] == line[1:]
            result += [line[1:]] * (line[0] == " ")
            position += 1
    return result + old[position:]


def test_a_diff_turns_the_old_text_into_the_new():
    rng = random.Random(2)
    for _ in range(500):
        old = rng.choices(["a", "b", "c", "+d", "-e"], k=rng.randint(0, 40))
        new = [
            kept for line in old for kept in rng.choices([[line], [], ["x", line]], [20, 1, 1])[0]
        ]
        diff = diff_texts("f", "\r\n".join(old), "\n".join(new))
        assert apply_hunks(old, diff.hunks) == new
        assert diff.added - diff.removed == len(new) - len(old)


@pytest.mark.parametrize(
    "url",
    [
        "git@Forge.test:Team/app.git",
        "ssh://git@forge.test:2222/team/app",
        "https://me:secret@forge.test/team/app.git/",
    ],
)
def test_one_project_under_any_address(url):
    assert project_of(url) == "forge.test/team/app"


def test_a_hand_off_keeps_the_goal_and_the_latest_within_its_budget():
    rng = random.Random(4)
    for _ in range(20):
        items = [Message(kind="user", text="The goal")]
        items += [
            Message(kind=rng.choice(["user", "assistant"]), text="x" * rng.randint(1, 9_000))
            for _ in range(rng.randint(0, 60))
        ]
        message = hand_off_message("Codex", [*items, Message(kind="assistant", text="The latest")])
        assert message.index("The goal") < message.index("The latest") and len(message) < 17_000


def test_tasks_form_a_tree_in_the_order_they_began():
    parents = {"a": None, "b": None, "a1": "a", "orphan": "gone", "a1x": "a1", "a2": "a"}
    tasks = [Task(id=id, parent_id=up, started_at=n) for n, (id, up) in enumerate(parents.items())]
    assert [(depth, task.id) for depth, task in as_tree(tasks)] == [
        *((0, "a"), (1, "a1"), (2, "a1x"), (1, "a2"), (0, "b"), (0, "orphan"))
    ]
