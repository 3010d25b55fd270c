"""The installed command, with real key presses, in default tmux."""

import signal
import sys

from rich.console import Console
from rich.text import Text

from linkcode_tui.agents.claude.adapter import bundled_program
from linkcode_tui.demo.model_api import text
from tests.benchmarks import scripted_agent
from tests.support.waiting import until


def skip_onboarding(machine):
    accepted = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["made-up-key"]},
        "projects": {str(machine.project): {"hasTrustDialogAccepted": True}},
    }
    machine.write(".claude.json", accepted)


def test_prompt_stream_approve_quit_reopen_and_continue(tmux, machine):
    tmux.launch()
    tmux.shows("What should Claude Code do")
    tmux.send("write: notes.txt")
    tmux.answer(1)
    tmux.shows("✓ Write notes.txt", "◦ Idle")
    assert (machine.project / "notes.txt").read_text() == "written\n"
    tmux.type("\x11")
    tmux.shows("exit=0")
    assert not machine.agents() and not machine.host()

    tmux.launch()
    tmux.shows("▪ Stopped")
    tmux.send("recall")
    tmux.shows("I recall write: notes.txt")


def test_new_line_keys_and_pastes_leave_one_unsent_draft(tmux, machine):
    tmux.launch()
    tmux.shows("Ask permissions")
    for keys, line in [
        ("a\n", "a"),
        ("b\x1b[13;2u", "b"),
        ("c\\\r", "c"),
        ("one\rtwo\rthree", "three"),
        ("\x1b[200~\rfour\rfive\x1b[201~", "five"),
    ]:
        tmux.type(keys)
        tmux.shows(f"┃ {line} ")
    tmux.shows(*(f"┃ {line} " for line in ("a", "b", "c", "one", "two", "three", "four")))
    assert machine.json("list") == []


def test_a_draft_survives_kill_9_and_the_terminal_is_put_back(tmux, machine):
    machine.cli("run", "say: earlier")
    tmux.launch()
    tmux.shows("▪ Stopped")
    tmux.type("not sent yet")
    wal = machine.paths.database.with_suffix(".db-wal")
    until(lambda: b"not sent yet" in wal.read_bytes())
    machine.host().kill()
    tmux.shows("exit=137")
    tmux.launch()
    tmux.shows("say: earlier", "┃ not sent yet")


def test_quitting_can_leave_agents_running_or_stop_them(tmux, machine, model):
    tmux.launch()
    tmux.shows("Ask permissions")
    tmux.send("hold: it")
    tmux.shows("before it")
    agents = machine.agents()
    tmux.type("\x11")
    tmux.shows("1 thread still at work")
    tmux.type("1\r")
    tmux.shows("exit=0", "Your agents go on working")

    tmux.launch()
    tmux.shows("▸ Running", "before it")
    assert machine.agents() == agents
    tmux.type("\x11")
    tmux.shows("still at work")
    tmux.type("2\r")
    tmux.shows("exit=0")
    until(lambda: not machine.agents() and not machine.host())


def test_copying_reaches_tmux_and_shows_the_text_until_confirmed(tmux, machine, model):
    model.scenes["code"] = [text("Run this:\n\n```sh\nmake all\n```")]
    machine.cli("run", "code")
    tmux.launch()
    tmux.shows("make all")
    tmux.type("\x1b[Z")
    tmux.shows("c Copy code")
    tmux.type("c")
    tmux.shows("\nmake all\n", "If it did not arrive, select it above")
    assert tmux.run("show-buffer") == "make all"
    tmux.type("y\r")
    until(machine.paths.config_file.exists)
    tmux.shows("c Copy code")
    until(lambda: tmux.type("y") or "Sent to your terminal's clipboard" in tmux.text)
    assert tmux.run("show-buffer").startswith("Run this:\n\n```sh")


def test_a_request_in_a_background_window_rings_and_sets_the_title(tmux, machine):
    tmux.launch()
    tmux.shows("Ask permissions")
    tmux.run("new-window")
    machine.cli("run", "bash: touch made", status=3)
    state = lambda: tmux.run("display", "-p", "-t", ":0", "#{window_bell_flag} #{pane_title}")  # noqa: E731
    until(lambda: state() == "1 (1) LinkCode\n", state)


def test_sign_in_hands_the_terminal_to_the_programs_own_login(tmux, machine):
    tmux.launch()
    tmux.shows("Ask permissions")
    tmux.type("\x0bSign in\r")
    tmux.shows("oauth")
    [login] = machine.running("auth login")
    assert login.exe() == bundled_program()
    tmux.type("\x03")
    until(lambda: "Press Enter" in tmux.text or "Describe a task" in tmux.text, lambda: tmux.text)
    tmux.type("\r")
    tmux.shows("Describe a task")


def test_a_thread_appears_in_the_plain_resume_picker(tmux, machine):
    machine.cli("run", "say: findable")
    skip_onboarding(machine)
    tmux.type(f"{bundled_program()} --resume\r")
    tmux.shows("say: findable")


def test_run_asks_at_a_terminal(tmux, machine):
    tmux.launch("run", "'bash: touch made'")
    tmux.shows("$ touch made", "Choose 1-5:")
    tmux.type("\r")
    until(lambda: tmux.text.count("Choose 1-5:") == 2)
    tmux.type("1\r")
    tmux.shows("finished", "exit=0")
    assert (machine.project / "made").exists()


def test_ctrl_c_interrupts_run(tmux, machine):
    tmux.launch("run", "'hold: it'")
    tmux.shows("before it")
    tmux.type("\x03")
    until(lambda: not machine.agents() and not machine.host())
    assert machine.texts(machine.json("list")[0])[-1] == "Interrupted."


def test_the_demo_needs_no_account_and_leaves_nothing_behind(tmux, machine, model):
    (scratch := machine.home / "scratch").mkdir()
    tmux.type(f"export TMPDIR={scratch}; unset ANTHROPIC_API_KEY\r")
    tmux.launch("demo")
    tmux.shows("Demo: scripted model", "Tag the release", "Make this edit?")
    tmux.answer(1)
    tmux.shows("$ sh check.sh")
    tmux.answer(1)
    tmux.shows("a thread that is waiting for you")
    tmux.type("\x12")
    tmux.shows("Review: Whole thread, 1 file +3 -1", "return target if is_local")
    tmux.type("\x11")
    tmux.shows("exit=0")
    assert not list(scratch.iterdir()) and not machine.paths.data.exists() and not model.exchanges


def test_scrolling_and_partial_frames_leave_what_a_full_repaint_draws(tmux, machine):
    def cells():
        screen, console = Text.from_ansi(tmux.run("capture-pane", "-p", "-e", "-N")), Console()
        return [
            (character, run.style.bgcolor, character != " " and run.style)
            for run in screen.render(console)
            for character in run.text.replace("\n", "")
        ]

    def settled():
        before = [None]
        return until(lambda: before.append(cells()) or (before[-1] == before[-2] and before[-1]))

    machine.configure(streamer=[sys.executable, scripted_agent.__file__])
    tmux.launch("--agent", "streamer")
    tmux.shows("Describe a task")
    tmux.send("stream 400 400 7 修复")
    tmux.shows("END7X", "◦ Idle")
    for keys, sign in [("", "END7X"), ("\x1b[<64;60;10M" * 4, "▐"), ("\x1b[<65;60;10M" * 2, "▐")]:
        tmux.type(keys + "x")
        tmux.shows(sign)
        incremental = settled()
        tmux.run("send-keys", "-R")  # blanks the terminal behind the app's back
        assert "LinkCode" not in tmux.text
        machine.host().send_signal(signal.SIGWINCH)
        tmux.type("\x1b[O\x1b[I")  # leaving and coming back repaints
        tmux.shows("LinkCode", "f1 Help")
        until(lambda: cells() == incremental, lambda: tmux.text)  # noqa: B023


def test_a_stream_is_not_painted_over_a_dialog(tmux, machine):
    machine.configure(streamer=[sys.executable, scripted_agent.__file__])
    tmux.launch("--agent", "streamer")
    tmux.shows("Describe a task")
    tmux.send("stream 400 400 7")
    tmux.type("\x0b")
    tmux.shows("◦ Idle", "Type to filter", "esc Back")
    tmux.type("\x1b")
    until(lambda: "END7X" in tmux.text and "Type to filter" not in tmux.text, lambda: tmux.text)


def test_the_editor_a_shell_and_the_agents_own_cli_borrow_the_terminal(tmux, machine):
    machine.cli("run", "say: earlier")
    skip_onboarding(machine)
    tmux.type("export EDITOR='sed -i s/drafft/draft/'\r")
    tmux.launch()
    tmux.shows("▪ Stopped")
    tmux.type("my drafft\x0bEdit the draft\r")
    tmux.shows("┃ my draft ")

    tmux.type("\x0bOpen a shell\r")
    tmux.shows("shell>")
    tmux.type("touch from-shell; exit\r")
    tmux.shows("┃ my draft ")
    assert (machine.project / "from-shell").exists()

    tmux.type("\x0bown CLI\r")
    until(lambda: "earlier" in tmux.text and "my draft" not in tmux.text, lambda: tmux.text)
    tmux.send("say: in its own")
    # Claude Code drops an Enter that comes while it is still starting.
    until(lambda: tmux.text.count("in its own") > 1 or tmux.type("\r"), lambda: tmux.text)
    tmux.send("/exit")
    tmux.shows("▌ say: in its own", "│ in its own", "┃ my draft ")
