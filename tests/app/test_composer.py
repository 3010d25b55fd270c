from linkcode_tui.demo.model_api import tool


async def test_new_lines_and_pastes_send_nothing(ui):
    await ui.press("a", "ctrl+j", "b", "shift+enter", "c", "\\", "enter")
    await ui.paste("d\r\ne\rf\x1b[2J\r")
    assert ui.draft == "a\nb\nc\nd\ne\nf␛[2J\n"
    assert ui.thread.is_draft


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
