"""A scripted model for the real agents. The newest prompt picks the reply:

say: TEXT          stream TEXT
think: TEXT        think TEXT, then answer
hold: NAME         stream "before NAME", wait for `release(NAME)`, then "after NAME"
words: N           N numbered words, 200 a second
recall             list the earlier prompts
bash: COMMAND      call Bash
write: PATH        call Write
fail: STATUS       answer with that HTTP error
usage: PERCENT     tell a subscriber that so much of the five-hour limit is used
overage            tell a subscriber that this was paid extra usage
a key of `scenes`  the replies stored there, one for each step
"""

import collections
import functools
import itertools
import json
import threading
import time

from linkcode_tui.agents.base import TITLE_INSTRUCTIONS
from linkcode_tui.demo.model_api import ModelApi, Reply, text, thinking, tool, words_per_second
from tests.support.responses_api import ResponsesApi
from tests.support.waiting import PATIENCE


class Model:
    def __init__(self, project):
        self.project = project
        self.exchanges = []
        self.scenes = {}
        self.title = ""
        """What it answers when asked for a title, once `title_gate` is open."""
        self.title_gate = threading.Event()
        self.title_gate.set()
        self.title_requests = []
        self._gates = collections.defaultdict(threading.Event)
        self.api = ModelApi(self._reply)

    @functools.cached_property
    def responses_api(self):
        return ResponsesApi(self._reply)

    def close(self):
        for gate in [self.title_gate, *self._gates.values()]:
            gate.set()
        self.api.close()
        if "responses_api" in vars(self):
            self.responses_api.close()

    def release(self, name):
        self._gates[name].set()

    def held(self, name, *blocks):
        """A reply that stops after its second word until `name` is released."""
        gate, words = self._gates[name], itertools.count(1)
        blocks = text(f"before {name} after {name}"), *blocks
        return Reply(blocks, pause=lambda: next(words) == 2 and gate.wait(2 * PATIENCE))

    def requests_for(self, prompt):
        return [found for found in self.exchanges if found.prompts[-1:] == (prompt,)]

    def selection_for(self, prompt):
        body = self.requests_for(prompt)[-1].body
        return body["model"], body.get("output_config", {}).get("effort")

    def heard(self, words):
        return any(words in str(found.body["messages"]) for found in self.exchanges)

    def _reply(self, exchange):
        wants_json = '"title"' in json.dumps(exchange.body.get("output_config", {}))
        if wants_json or TITLE_INSTRUCTIONS in json.dumps(exchange.body):
            self.title_requests.append(exchange)
            self.title_gate.wait(2 * PATIENCE)
            return Reply((text(json.dumps({"title": self.title}) if wants_json else self.title),))
        self.exchanges.append(exchange)
        prompt = exchange.prompts[-1] if exchange.prompts else ""
        if "create a detailed summary of the conversation" in prompt:
            return Reply((text("<summary>So far, so good.</summary>"),))
        steps = self.scenes.get(prompt) or self._steps(prompt, exchange.prompts[:-1])
        step = steps[exchange.step] if exchange.step < len(steps) else text("finished")
        return step if isinstance(step, Reply) else Reply((step,))

    def _steps(self, prompt, earlier):
        verb, _, rest = (part.strip() for part in prompt.partition(":"))
        match verb:
            case "say":
                return [text(rest)]
            case "think":
                return [Reply((thinking(rest), text("thought it over")))]
            case "hold":
                return [self.held(rest)]
            case "words":
                words = " ".join(f"w{number}" for number in range(int(rest)))
                return [Reply((text(words),), pause=words_per_second(200))]
            case "recall":
                return [text("I recall " + " / ".join(earlier))]
            case "bash":
                return [tool("Bash", command=rest)]
            case "write":
                return [tool("Write", file_path=str(self.project / rest), content="written\n")]
            case "fail":
                return [Reply(status=int(rest))]
            case "usage":
                warning = {"status": "allowed_warning", "5h-surpassed-threshold": 0.9}
                level = warning if int(rest) >= 90 else {"status": "allowed"}
                return [_with_quota({**level, "5h-utilization": int(rest) / 100})]
            case "overage":
                extra = {"overage-status": "allowed", "overage-in-use": "true"}
                return [_with_quota({"status": "rejected", **extra})]
        return [text("ok")]


def _with_quota(quota):
    reset = int(time.time()) + 9000
    quota = {"reset": reset, "5h-reset": reset, "representative-claim": "five_hour", **quota}
    headers = ((f"anthropic-ratelimit-unified-{name}", str(it)) for name, it in quota.items())
    return Reply((text("ok"),), headers=tuple(headers))
