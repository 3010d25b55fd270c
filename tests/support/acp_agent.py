"""An ACP agent for what no real one does on demand: old protocol forms, and misbehaving."""

import json
import os
import signal
import subprocess
import sys

SESSION = 7 if "--numbered" in sys.argv else "only-session"
state = {"mode": "default", "model": "small"}


def send(**fields):
    print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)


def update(kind, /, **fields):
    change = {"sessionUpdate": kind, **fields}
    send(method="session/update", params={"sessionId": SESSION, "update": change})


def say(words, kind="agent_message_chunk"):
    update(kind, content={"type": "text", "text": words})


def session():
    modes = [{"id": "default", "name": "Careful"}, {"id": "yolo", "name": "Reckless"}]
    models = [{"modelId": "small", "name": "Small"}, {"modelId": "large", "name": "Large"}]
    return {
        "sessionId": SESSION,
        "modes": {"currentModeId": state["mode"], "availableModes": modes},
        "models": {"currentModelId": state["model"], "availableModels": models},
    }


def ask(commands):
    kinds = ("allow_always", "allow_once", "reject_once")
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
    for number, command in enumerate(commands):
        call = {"toolCallId": f"call-{number}", "kind": "execute", "rawInput": {"command": command}}
        params = {"sessionId": SESSION, "toolCall": call, "options": options}
        send(id=number, method="session/request_permission", params=params)
    outcomes = []
    while len(outcomes) < len(commands):
        if reply := json.loads(sys.stdin.readline()).get("result"):
            outcomes.append(reply["outcome"].get("optionId", "cancelled"))
    say("outcomes: " + " ".join(outcomes))


def put_everywhere(text):
    update("session_info_update", title=text)
    update("available_commands_update", availableCommands=[{"name": text, "description": text}])
    choices = [{"value": text, "name": text, "description": text}]
    option = {"id": "model", "category": "model", "currentValue": text, "options": choices}
    update("config_option_update", configOptions=[option])
    update(text)
    say(text, "agent_thought_chunk")
    update("plan", entries=[{"content": text, "status": "pending"}])
    output = {"type": "content", "content": {"type": "text", "text": text}}
    diff = {"type": "diff", "path": text, "newText": text}
    update("tool_call", toolCallId="x", title=text, status="failed", content=[output, diff])
    say(f"# {text}\n[{text}]({text})\n\n| {text} |\n|-|\n| `{text}` |\n\n```{text}\n{text}\n```")
    ask([text])


def turn(prompt):
    verb, _, rest = prompt.partition(" ")
    match verb:
        case "say":
            say(json.loads(rest))
        case "state":
            say(f"{state['mode']} {state['model']} key={os.environ.get('ANTHROPIC_API_KEY')}")
        case "ask":
            ask(json.loads(rest))
        case "long":
            say("word " * int(rest) + "finale")
        case "many":
            for number in range(int(rest)):
                content = {"type": "text", "text": f"message {number} " + "filler " * 20}
                update("agent_message_chunk", messageId=str(number), content=content)
        case "drip":
            while not os.path.exists(rest):
                update("agent_message_chunk", content={"type": "text", "text": "drip\n\n"})
                os.system("sleep 0.02")
        case "work":
            say("pondering", "agent_thought_chunk")
            update("plan", entries=[{"content": "Mend it", "status": "in_progress"}])
            diff = {"type": "diff", "path": f"{os.getcwd()}/a.py", "oldText": "x = 1\n"}
            update("tool_call", toolCallId="edit", kind="edit", title="Edit a.py")
            content = [diff | {"newText": "x = 2\n"}]
            update("tool_call_update", toolCallId="edit", status="completed", content=content)
            command = {"command": ["bash", "-lc", "make test"]}
            update("tool_call", toolCallId="never-ends", kind="execute", rawInput=command)
        case "dump":
            output = {"type": "content", "content": {"type": "text", "text": "x" * int(rest)}}
            update("tool_call", toolCallId="dump", status="completed", content=[output])
        case "garbage":
            sys.stdout.buffer.write(b"not json \xff\xfe\n[1, 2]\n")
            update("from_the_future")
            update("agent_message_chunk")
            send(id=99, method="fs/read_text_file", params={})
            say("still here \ud83d")
        case "flood":
            while True:
                sys.stdout.write("x" * (1 << 20))
        case "babble":
            while True:
                say("babble " * 10_000)
        case "scribble":
            while True:
                print("?\n" * 10_000)
        case "pester":
            while True:
                send(id=0, method="fs/read_text_file", params={})
        case "nag":
            ask([f"make {number}" for number in range(300)])
        case "hang":
            say("hanging")
            signal.pause()
        case "spell":
            for letter in os.environ[rest] + " is the key":
                say(letter)
        case "blurt":
            sys.stderr.write(os.environ[rest] + "." * 1_485)
            sys.exit(1)
        case "shell":
            update("tool_call", toolCallId="shell", kind="execute", rawInput={"command": rest})
            subprocess.run(rest, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
        case "everywhere":
            put_everywhere(json.loads(rest))
        case "withdraw":
            params = {"sessionId": SESSION, "toolCall": {"toolCallId": "x"}, "options": []}
            send(id="regretted", method="session/request_permission", params=params)
            send(method="$/cancel_request", params={"requestId": "regretted"})
            say(json.loads(sys.stdin.readline())["result"]["outcome"]["outcome"])
        case "crash":
            sys.exit("out of cheese")
    return {"stopReason": "end_turn"}


for line in iter(sys.stdin.readline, ""):
    message = json.loads(line)
    params, result = message.get("params"), {}
    match message.get("method"):
        case "session/prompt" | "session/load" | "session/resume" if os.path.exists("error-code"):
            with open("error-code") as code:
                send(id=message["id"], error={"code": int(code.read()), "message": "Not now"})
            continue
        case "initialize" if "--resuming" in sys.argv:
            capabilities = {"sessionCapabilities": {"resume": {}, "list": {}}}
            result = {"protocolVersion": 1, "agentCapabilities": capabilities}
        case "session/resume":
            result = session()
        case "session/list" if "--resuming" in sys.argv:
            page = int(params.get("cursor", 0))
            result = {"sessions": [{"sessionId": f"page-{page}", "cwd": "/"}]}
            result["nextCursor"] = str(page + 1) if page < 2 else None
        case "initialize":
            capabilities = {"loadSession": "--forgetful" not in sys.argv}
            capabilities["sessionCapabilities"] = {"list": None, "resume": None}
            result = {"protocolVersion": 1, "agentCapabilities": capabilities}
        case "session/new":
            result = session()
        case "session/load":
            say("a replay of what is already stored")
            result = session()
        case "session/set_mode" if os.path.exists("set-mode-hangs"):
            continue
        case "session/set_mode" if os.path.exists("set-mode-is-nonsense"):
            result = ["nonsense"]
        case "session/set_mode":
            state["mode"] = params["modeId"]
        case "session/set_model":
            state["model"] = params["modelId"]
        case "session/prompt":
            result = turn(params["prompt"][0]["text"])
        case _:
            continue
    send(id=message["id"], result=result)
