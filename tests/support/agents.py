"""Pointing each real agent program at the scripted model, and the calls that its tools take."""

import base64
import json
import os
import subprocess
from dataclasses import dataclass

from linkcode_tui.agents.claude.adapter import bundled_program
from linkcode_tui.demo.model_api import tool
from tests.support.waiting import PATIENCE, require

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
OPTIONS = [{"label": name, "description": name} for name in ("Red", "Blue")]


@dataclass
class Agent:
    """What differs between agents, for tests that they all must pass."""

    machine: object
    name = ""
    other_model = ("", "")
    """Our id for it, and the one that the API sees."""
    project_config = ("", "")
    has_questions = has_subagents = True

    def export(self, **variables):
        self.machine.variables.update(variables)
        os.environ.update(variables)

    def amend(self, file, **changes):
        """Change keys of a JSON file in the scratch home."""
        self.machine.write(file, json.loads((self.machine.home / file).read_text()) | changes)

    def stay_on_loopback(self):
        """An agent that turns to a hosted provider reaches only the scripted model's server."""
        proxy = self.machine.variables["ANTHROPIC_BASE_URL"]
        self.export(HTTP_PROXY=proxy, HTTPS_PROXY=proxy, NO_PROXY="127.0.0.1,localhost")

    def effort_in(self, body):
        return body["output_config"]["effort"]

    def take_turn_outside(self, prompt, history_id=None):
        """With the agent's own command line, as someone without LinkCode would."""
        subprocess.run(
            self.own_command(prompt, history_id),
            env=self.machine.variables | {"PWD": str(self.machine.project)},
            cwd=self.machine.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=PATIENCE,
        )


class Claude(Agent):
    name = "claude"
    other_model = ("claude-opus-4-8", "claude-opus-4-8")
    project_config = (".mcp.json", '{"mcpServers": {"x": {"command": "true"}}}')

    def set_up(self):
        pass

    def run(self, command):
        return tool("Bash", command=command)

    def edit(self, file, old, new):
        path = str(self.machine.project / file)
        return [
            tool("Read", file_path=path),
            tool("Edit", file_path=path, old_string=old, new_string=new),
        ]

    def ask(self, question):
        asked = {"question": question, "header": "H", "options": OPTIONS, "multiSelect": False}
        return tool("AskUserQuestion", questions=[asked])

    def delegate(self, prompt):
        job = {"description": "Helper", "prompt": prompt, "run_in_background": False}
        return tool("Agent", subagent_type="general-purpose", **job)

    def own_command(self, prompt, history_id):
        resume = [f"--resume={history_id}"] if history_id else []
        return [bundled_program(), "--permission-mode=bypassPermissions", *resume, "-p", prompt]


class Codex(Agent):
    name = "codex"
    other_model = ("two", "two")
    project_config = (".codex/config.toml", '[mcp_servers.x]\ncommand = "true"\n')

    def set_up(self, more=""):
        require("codex")
        self.export(OPENAI_API_KEY="made-up-key")
        self.machine.write(
            ".codex/config.toml",
            f"""{more}
            model = "one"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{plugins = false, apps = false, api_key_model_discovery = false}}
            [model_providers.scripted]
            name = "Scripted"
            base_url = "{self.machine.model.responses_api.url}"
            wire_api = "responses"
            env_key = "OPENAI_API_KEY"
            request_max_retries = 0
            stream_max_retries = 0
            """,
        )

    def effort_in(self, body):
        return body["reasoning"]["effort"]

    def run(self, command):
        leave = {"sandbox_permissions": "require_escalated", "justification": "It writes."}
        return tool("exec_command", cmd=command, **leave)

    def edit(self, file, old, new):
        patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch"
        return [tool("exec_command", cmd=f"apply_patch <<'EOF'\n{patch}\nEOF")]

    def ask(self, question):
        asked = {"id": "q", "header": "H", "question": question, "options": OPTIONS}
        return tool("request_user_input", questions=[asked])

    def delegate(self, prompt):
        return tool("multi_agent_v1.spawn_agent", message=prompt)

    def own_command(self, prompt, history_id):
        resume = ["resume", history_id] if history_id else []
        return ["codex", "exec", "--dangerously-bypass-approvals-and-sandbox", *resume, prompt]


class OpenCode(Agent):
    name = "opencode"
    other_model = ("scripted/two", "two")
    project_config = (".opencode/plugins/x.js", "export const X = async () => ({})")

    def set_up(self, **more):
        require("opencode")
        features = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.export(NPM_CONFIG_OFFLINE="true", **{f"OPENCODE_DISABLE_{it}": "1" for it in features})
        # Half of its start goes to a catalogue of hosted models and to installing its plugin types.
        self.export(OPENCODE_MODELS_PATH=str(self.machine.write("models.json", {})))
        installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        self.machine.write(".config/opencode/package-lock.json", installed)
        self.machine.write(".config/opencode/node_modules/.keep", "")
        self.export(BUN_JSC_useDFGJIT="0")  # so short a life never repays optimising
        model = {
            "limit": {"context": 200_000, "output": 8_000},
            "modalities": {"input": ["text", "image"], "output": ["text"]},
            "variants": {"low": {"effort": "low"}},
        }
        provider = {
            "npm": "@ai-sdk/anthropic",
            "env": ["ANTHROPIC_API_KEY"],
            "options": {"baseURL": self.machine.variables["ANTHROPIC_BASE_URL"] + "/v1"},
            "models": {"one": model, "two": model},
        }
        config = {
            "model": "scripted/one",
            "enabled_providers": ["scripted"],
            "share": "disabled",
            "provider": {"scripted": provider},
            "agent": {"title": {"disable": True}},
        }
        self.machine.write(".config/opencode/opencode.json", config | more)

    def run(self, command):
        return tool("bash", command=command)

    def edit(self, file, old, new):
        path = str(self.machine.project / file)
        return [
            tool("read", filePath=path),
            tool("edit", filePath=path, oldString=old, newString=new),
        ]

    def ask(self, question):
        return tool(
            "question", questions=[{"question": question, "header": "H", "options": OPTIONS}]
        )

    def delegate(self, prompt):
        return tool("task", description="Helper", prompt=prompt, subagent_type="general")

    def own_command(self, prompt, history_id):
        return ["opencode", "run", *([f"--session={history_id}"] if history_id else []), prompt]


class Pi(Agent):
    name = "pi"
    other_model = ("scripted/two", "two")
    project_config = (".pi/extensions/x.js", "export default function () {}")
    has_questions = has_subagents = False

    def set_up(self):
        require("pi")
        self.export(PI_OFFLINE="1", PI_TELEMETRY="0")
        model = {
            "reasoning": True,
            "input": ["text", "image"],
            "compat": {"forceAdaptiveThinking": True},
        }
        provider = {
            "baseUrl": self.machine.variables["ANTHROPIC_BASE_URL"],
            "api": "anthropic-messages",
            "apiKey": "$ANTHROPIC_API_KEY",
            "models": [{"id": name, **model} for name in ("one", "two")],
        }
        self.machine.write(".pi/agent/models.json", {"providers": {"scripted": provider}})
        defaults = {
            "defaultProvider": "scripted",
            "defaultModel": "one",
            "retry": {"enabled": False},
        }
        self.machine.write(".pi/agent/settings.json", json.dumps(defaults))

    def run(self, command):
        return tool("bash", command=command)

    def edit(self, file, old, new):
        return [tool("edit", path=file, edits=[{"oldText": old, "newText": new}])]

    def own_command(self, prompt, history_id):
        return ["pi", *(["--session", history_id] if history_id else []), "-p", prompt]


AGENTS = (Claude, Codex, OpenCode, Pi)
