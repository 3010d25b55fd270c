import pytest

from linkcode_tui.demo.model_api import tool
from tests.support.agents import PNG
from tests.support.ui import opened


async def test_new_lines_and_pastes_send_nothing(ui):
    await ui.press("a", "ctrl+j", "b", "shift+enter", "c", "\\", "enter")
    await ui.paste("d\r\ne\rf\x1b[2J\r")
    assert ui.draft == "a\nb\nc\nd\ne\nf␛[2J\n"
    assert ui.thread.is_draft


async def test_a_long_paste_is_folded_and_sent_whole(ui, model):
    pasted = "say: " + " ".join(map(str, range(10_000)))
    await ui.paste(pasted)
    await ui.shows("[… fold 1: 48,494 characters …]", "9999")
    composer = ui.app.main.composer
    composer.move_cursor((0, 210))
    await ui.press("x", "backspace")
    assert ui.draft == pasted
    await ui.press("backspace")
    assert ui.draft == pasted[:200] + pasted[-200:]
    await ui.press("ctrl+z")
    assert ui.draft == pasted[:-200] + "x" + pasted[-200:]

    composer.rewrite(pasted)
    await ui.turn("")
    assert model.heard(pasted)
    await ui.press("up")
    assert ui.draft == pasted


async def test_editing_keys_stay_in_order_within_a_burst(ui):
    await ui.press(*"abx", "backspace", "c", "home", ">", "end", "!")
    assert ui.draft == ">abc!"


async def test_the_palette_leaves_the_draft_whole(ui):
    for key in ("ctrl+k", "super+k"):
        await ui.press(*"keep", "home", key)
        await ui.shows("New thread")
        await ui.press("escape")
    assert ui.draft == "keepkeep"


async def test_history_and_ctrl_c_keep_the_draft_one_key_away(ui):
    await ui.turn("say: first")
    await ui.turn("say: second")
    draft = "\n".join("abcde")
    await ui.paste(draft)
    await ui.press(*["up"] * 5)
    assert ui.draft == "say: second"
    await ui.press("up")
    assert ui.draft == "say: first"
    await ui.press("down", "down")
    assert ui.draft == draft

    await ui.press("ctrl+c")
    assert ui.draft == ""
    await ui.press("ctrl+z")
    assert ui.draft == draft


async def test_messages_queue_during_a_turn_and_can_be_edited_or_withdrawn(ui, model):
    await ui.send("hold: it")
    for text in ("say: kept", "say: regretted", "say: tpyo"):
        await ui.send(text)
    await ui.shows("Queued 1 of 3  say: kept")
    await ui.press("f2")
    await ui.pick("regretted")
    await ui.pick("Withdraw")
    await ui.until(lambda: len(ui.thread.queue) == 2)
    await ui.press("f2")
    await ui.pick("tpyo")
    await ui.pick("Edit")
    await ui.press(*["backspace"] * 3)
    await ui.send("ypo")
    assert not model.heard("say: kept")

    model.release("it")
    await ui.reaches("idle")
    assert model.exchanges[-1].prompts == ("hold: it", "say: kept", "say: typo")


async def test_send_now_steers_the_running_turn(ui, model):
    model.scenes["go"] = [model.held("it", tool("Bash", command="pwd"))]
    await ui.send("go")
    await ui.shows("before it")
    started = ui.thread.turn_first_item
    await ui.send("say: steered")
    await ui.press("f3")
    await ui.shows("▌ say: steered")
    model.release("it")
    await ui.reaches("idle")
    assert model.heard("sent a new message while you were working")
    assert ui.thread.turn_first_item == started


async def test_interrupting_takes_two_escapes_and_holds_the_queue(ui, model):
    await ui.send("hold: it")
    await ui.shows("before it")
    await ui.send("say: later")
    await ui.press("escape")
    assert ui.thread.status == "running"
    await ui.press("escape")
    await ui.shows("Interrupted.", "◦ Idle", "On hold  say: later")
    assert not model.heard("say: later")
    await ui.press("f3")
    await ui.until(lambda: model.heard("say: later"))


async def test_a_slash_lists_commands_but_never_swallows_text(ui):
    await ui.type("/sett")
    await ui.shows("Settings", "Send to the agent")
    await ui.press("escape")
    assert ui.draft == "/sett"
    await ui.press("ctrl+c", *"/usr/bin is broken")
    assert ui.draft == "/usr/bin is broken"


async def test_a_steering_message_outlives_an_interrupt(ui, model):
    await ui.send("hold: it")
    await ui.shows("before it")
    await ui.send("say: steered")
    await ui.press("f3", "escape", "escape")
    await ui.until(lambda: model.heard("say: steered"))


async def test_a_draft_outlives_an_edited_earlier_prompt_and_a_switch(ui):
    await ui.turn("say: first")
    await ui.press(*"long draft", "up", "!", "ctrl+n", "ctrl+t", "j", "enter")
    assert ui.draft == "long draft\nsay: first!"
    await ui.press("ctrl+c", "ctrl+n", "ctrl+t", "j", "enter", "up")
    assert ui.draft == "long draft\nsay: first!"


async def test_a_slash_completes_the_agents_own_commands_and_skills(machine, model):
    machine.write(".claude/skills/tidy-up/SKILL.md", "---\ndescription: Tidies\n---\nBe tidy.")
    async with opened(machine) as ui:
        await ui.reaches("idle")
        await ui.type("/tid")
        await ui.shows("/tidy-up", "Tidies")
        await ui.press("tab")
        assert ui.draft == "/tidy-up "
        await ui.turn("")
        assert model.heard("Be tidy.")


async def test_an_at_sign_completes_files_but_leaves_addresses_alone(ui, machine):
    for name in ("src/auth/callback.py", "docs/call me.md", "secret.log"):
        machine.write(f"shop/{name}", "")
    machine.write("shop/.gitignore", "*.log")
    await ui.press(*"me@here @aucbk", "enter", *"@call", "enter", *"@secret", "enter", *" @x y")
    assert ui.draft == 'me@here @src/auth/callback.py @"docs/call me.md" @secret @x y'


async def test_a_pasted_image_path_is_attached_and_a_bad_one_keeps_the_draft(ui, machine, model):
    image = machine.write("my shot.png", "not an image")
    await ui.paste(str(image).replace(" ", "\\ "))
    await ui.press(*"look", "enter")
    await ui.shows("is not a PNG, JPEG, GIF or WebP image")
    assert ui.draft == f"[image: {image}] look"
    image.write_bytes(PNG)
    await ui.turn("")
    assert model.heard("iVBORw0KGgo")


async def test_a_bang_runs_a_command_here_without_telling_the_agent(ui, machine, model):
    await ui.press(*"!basename $PWD; echo oops >&2; exit 4", "enter")
    await ui.shows("✗ Shell", "exit 4", "│     shop", "│     oops")
    await ui.press(*"!yes | head -c 50000000; echo last; sleep 1006", "enter")
    await ui.shows("│     last", "earlier lines")
    await ui.press("escape", "escape")
    await ui.shows("cancelled")
    assert not machine.running("1006") and not model.exchanges


async def test_typing_adds_to_a_draft_that_undo_brought_back(ui):
    await ui.press(*"my draft", "ctrl+c", "ctrl+z", *" too")
    assert ui.draft == "my draft too"


@pytest.mark.parametrize("kitty", [False, True], ids=["plain", "kitty"])
def test_joiners_and_wide_spaces_are_sent_as_typed(machine, other, window, kitty):
    odd = "\u200c\u200d\u3000\u00a0\u202f\u2009\u00ad\u200b\u200f\u2060\ue0b0\U0001fae9"
    keys = [f"\x1b[{ord(it)};;{ord(it)}u" if kitty else it for it in odd]
    terminal = window()
    terminal.shows("Careful")
    terminal.type("state " + "x".join(keys) + "\r")
    assert machine.texts(machine.until_status("idle"))[0] == "state " + "x".join(odd)


async def test_a_long_queued_message_comes_back_whole_to_be_edited(ui):
    await ui.send("hold: it")
    await ui.shows("before it")
    await ui.send(text := "say: " + "word " * 4_000 + "end")
    await ui.until(lambda: ui.thread.queue and ui.thread.queue[0].is_cut)
    await ui.press("f2")
    await ui.pick("Edit")
    await ui.until(lambda: ui.draft == text and not ui.thread.queue)
