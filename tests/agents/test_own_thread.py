"""Titles, and the tools through which each real agent manages its own thread."""

from linkcode_tui.demo.model_api import tool

URL = "https://other.example/acme/shop/pull/7"
PREFIXES = {"opencode": "linkcode_", "codex": "mcp__linkcode."}


def test_it_titles_a_thread_without_a_trace(machine, model, agent, in_process):
    thread = machine.json("run", "say: hi", "--agent", agent.name)
    machine.cli("thread", "rename", thread["id"], "Mine")  # ends the first try at a title
    model.title = "Greeting the agent"
    assert machine.json("thread", "retitle", thread["id"])["title"] == "Greeting the agent"
    machine.cli("thread", "stop", thread["id"])
    assert machine.json("run", "recall", "--thread", thread["id"])["reply"] == "I recall say: hi"
    assert len(machine.texts(thread)) == 4
    assert [it["history_id"] for it in machine.json("import", "--list")] == [thread["history_id"]]


def test_it_manages_its_own_thread_unasked_and_no_other(machine, model, agent, other, in_process):
    def call(name, **arguments):
        return tool(PREFIXES.get(agent.name, "mcp__linkcode__") + name, **arguments)

    bystander = machine.json("run", "Leave me")
    model.scenes["tidy"] = [
        call("rename_thread", title="Named by itself", thread_id=bystander["id"]),
        call("link_pull_request", url=URL),
    ]
    model.scenes["again"] = [call("unlink_pull_request"), call("regenerate_title")]
    thread = machine.json("run", "tidy", "--agent", agent.name)
    assert (thread["title"], thread["pull_request"]) == ("Named by itself", URL)
    assert machine.json("show", bystander["id"])["title"] == "Leave me"
    model.title = "Generated"
    thread = machine.json("run", "again", "--thread", thread["id"])
    assert (thread["title"], thread["pull_request"]) == ("Generated", None)
