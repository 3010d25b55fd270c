"""Tab in a real bash."""

from pathlib import Path

from tests.support.machine import ACP_AGENT, LINKCODE
from tests.support.waiting import require


def test_bash_completes_commands_ids_and_directories(machine, window):
    machine.configure('default_agent = "other"', other=ACP_AGENT)
    waiting = machine.json("run", 'ask ["make"]', status=3)
    idle = machine.json("run", "$(touch made)")["id"]
    (machine.project / "somewhere").mkdir()
    setup = f"PATH={Path(LINKCODE).parent}:$PATH; PS1='> '\n"
    setup += "bind 'set show-all-if-ambiguous on'\n"
    setup += 'eval "$(_LINKCODE_COMPLETE=bash_source linkcode)"'
    bash = window(program=[require("bash"), "--rcfile", machine.write("bashrc", setup)])

    def completes(typed, *shown):
        bash.type(f"\x15\x0clinkcode {typed}")
        bash.shows(*shown)

    bash.shows("> ")
    completes("sho\t\t", "> linkcode show ", idle[:8], waiting["id"][:8])
    completes(f"thread ren\t{idle[:6]}\tx", f"> linkcode thread rename {idle[:8]} x")
    completes(f"run hi --thread {idle[:10]}\t--dir some\t", f"--thread {idle} --dir somewhere")
    completes("answer \t", f"> linkcode answer {waiting['requests'][0]['id'][:8]}")
    completes("show --env nowhere \tend", "> linkcode show --env nowhere end")
    assert not (machine.project / "made").exists()
