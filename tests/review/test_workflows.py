"""What the app and the command line share, tried through the command line."""

import pytest

from linkcode_tui.client.workflows.racing import entrant_from_draft
from linkcode_tui.model.agents import AgentInfo
from linkcode_tui.model.thread.selection import Catalog, Selection, policies
from linkcode_tui.model.thread.summary import Thread
from tests.support.machine import ACP_AGENT
from tests.support.repositories import git

BYPASS = "--policy", "bypass"
RACE = "race", "start", "say: hello", "--with", "acp", "--with"


async def test_a_rewound_prompt_joins_the_unsent_text_until_the_rewind_is_undone(machine, host):
    thread = (await host.turn(await host.draft(), "say: first")).id
    await host.turn(thread, "write: new.txt")
    await host.save_draft_text(thread, "a note")
    machine.cli("rewind", thread, "2", "--yes")
    assert await host.draft_text(thread) == "write: new.txt\na note"
    machine.cli("rewind", thread, "--undo")
    assert await host.draft_text(thread) == "a note"

    machine.cli("rewind", thread, "2", "--yes")
    await host.save_draft_text(thread, "write: new.txt, reworded")
    machine.cli("rewind", thread, "--undo")
    assert await host.draft_text(thread) == "write: new.txt, reworded"

    await host.save_draft_text(thread, "say: first")
    for arguments in (["2", "--only", "files", "--yes"], ["--undo"]):
        machine.cli("rewind", thread, *arguments)
        assert await host.draft_text(thread) == "say: first"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["acp", "--base", "nowhere"], "nowhere"),
        (["nobody"], "nobody"),
        (["claude", "--image", "missing.png"], "missing.png"),
        (["acp:no-such-model"], "no-such-model"),
        (["acp", "--dir", "../plain"], "git"),
    ],
)
def test_a_race_that_cannot_start_leaves_nothing_behind(machine, shop, host, arguments, cause):
    machine.configure(acp=ACP_AGENT)
    machine.write("plain/file", "")
    assert cause in machine.cli(*RACE, *arguments, status=1).stderr
    assert machine.json("list", "--all") == machine.json("worktrees") == []
    assert not machine.running("acp_agent.py")


def test_nobody_races_until_the_folder_is_trusted(machine, shop, host):
    machine.configure(acp=ACP_AGENT)
    machine.write("shop/.linkcode.toml", 'setup = "touch set-up"')
    refusal = machine.cli(*RACE, "acp", status=1).stderr
    assert "touch set-up" in refusal and "--trust" in refusal
    assert machine.json("list") == []
    assert [entrant["error"] for entrant in machine.json(*RACE, "acp", "--trust")] == [None, None]


@pytest.mark.parametrize(
    ("policy", "carried"), [("plan", "plan"), ("auto", None), ("bypass", None)]
)
def test_another_agent_takes_the_drafts_policy_if_it_has_it_but_never_bypass(policy, carried):
    chosen = Selection(policy=policy)
    draft = Thread(id="", agent="own", directory="/", chosen=chosen, created_at=0, active_at=0)
    catalog = Catalog(policy=policies("ask", "plan", "bypass"))
    own, other = (AgentInfo(name=name, label=name, catalog=catalog) for name in ("own", "other"))
    assert entrant_from_draft(draft, own, None).selection.policy == policy
    assert entrant_from_draft(draft, other, None).selection.policy == carried


def test_a_commit_counts_the_unsure_files_that_it_was_told_to_leave(machine, shop, host):
    thread = machine.json("run", "write: own.txt", *BYPASS)["id"]
    machine.cli("run", "write: shared.txt", "--thread", thread)
    machine.write("shop/shared.txt", (shop / "shared.txt").read_text() + "\nthe user's\n")
    assert "shared.txt" in machine.cli("commit", thread, status=1).stderr
    assert "leaves out 1 file" in machine.cli("commit", thread, "--no-unsure").stderr
    assert git(shop, "status", "--short") == "?? shared.txt"
    assert "nothing to commit" in machine.cli("commit", thread, "--no-unsure", status=1).stderr
