"""Setting the demo up, apart from the user's own files, settings and account."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path
from typing import Self

from linkcode_tui.demo import story
from linkcode_tui.demo.model_api import Exchange, ModelApi, Reply, text, words_per_second
from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.selection import Selection
from linkcode_tui.store.paths import Paths

_KEPT_VARIABLES = ("PATH", "TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_", "TMUX", "SSH_TTY")


class Stage:
    """A throwaway home with a repository and a scripted model, removed on exit."""

    def __enter__(self) -> Self:
        self._home = Path(tempfile.mkdtemp(prefix="linkcode-demo-")).resolve()
        self.repository = self._home / "shop"
        self.paths = Paths.inside(self._home / "linkcode")
        self._api = ModelApi(self._reply)
        kept = {key: value for key, value in os.environ.items() if key.startswith(_KEPT_VARIABLES)}
        self.variables = {
            **kept,
            **self._api.variables,
            "HOME": str(self._home),
            "CLAUDE_CONFIG_DIR": str(self._home / ".claude"),
            "CLAUDE_CODE_TMPDIR": str(self._home),
        }
        return self

    def __exit__(self, *_: object) -> None:
        self._api.close()
        shutil.rmtree(self._home, ignore_errors=True)

    async def begin(self, machine: LocalMachine) -> None:
        """Start several threads; the window opens on the last."""
        self._create_repository()
        channel = await machine.connect(window=False)
        for prompt in (story.TOUR, story.RELEASE, story.LOGIN):
            flags = Selection(policy="ask")
            thread = await channel.environment.create_draft(str(self.repository), flags=flags)
            await channel.environment.send(thread.id, uuid.uuid4().hex, prompt)
        await channel.close()

    def _create_repository(self) -> None:
        self.repository.mkdir()
        for name, content in story.FILES.items():
            (self.repository / name).write_text(content)
        author = "[user]\nname = LinkCode demo\nemail = demo@example.invalid\n"
        (self._home / ".gitconfig").write_text(author)
        try:
            for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
                subprocess.run(
                    ["git", *arguments],
                    cwd=self.repository,
                    env=self.variables,
                    capture_output=True,
                    check=True,
                )
        except (OSError, subprocess.CalledProcessError) as error:
            raise LinkCodeError(f"The demo could not use git: {error}.", "Install git.") from error

    def _reply(self, exchange: Exchange) -> Reply:
        scene = story.scene(exchange.prompts[-1] if exchange.prompts else "", self.repository)
        last = exchange.body["messages"][-1]
        if exchange.step >= len(scene) or "The user said no" in str(last):
            return Reply((text("Understood. I'll leave it there."),))
        return Reply(scene[exchange.step], pause=words_per_second(25))
