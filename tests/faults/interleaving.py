"""Three threads and their user in one checkout: edits, commits, rewinds and kills, by a seed.

python -m tests.faults.interleaving COUNT [FIRST_SEED]

Each edit adds a line that names its author, so whatever is lost or committed can be traced.
"""

import asyncio
import collections
import contextlib
import itertools
import random
import subprocess
import sys
import tempfile
import traceback
import uuid
from pathlib import Path

from linkcode_tui.client.channel import Channel, calls_over
from linkcode_tui.demo.model_api import tool
from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.model.errors import Disconnected, LinkCodeError
from linkcode_tui.model.thread.selection import Selection
from tests.support.agents import Claude
from tests.support.machine import LINKCODE, Machine
from tests.support.repositories import commit_files, git
from tests.support.waiting import eventually

MOVES = 30
FILES = ("a.txt", "b.txt", "c.txt")
ANCHORS = [f"anchor {letter}" for letter in "xyz"]
START = "".join(
    f"{anchor}\n" + "".join(f"{anchor[-1]}{n}\n" for n in range(7)) for anchor in ANCHORS
)


def author_of(line):
    return line.split()[1] if line.startswith("by ") else None


class Story:
    def __init__(self, machine, seed):
        self.machine, self.shop, self.model = machine, machine.project, machine.model
        self.chance, self.numbers = random.Random(seed), itertools.count()
        self.threads = {}
        self.turns = {}
        """Each running turn's name, and whether it has made its edit."""
        self.done = collections.Counter()

    async def connect(self):
        self.server = subprocess.Popen(
            [LINKCODE, "serve"], env=self.machine.variables, stderr=subprocess.PIPE
        )
        assert b"Serving" in (said := self.server.stderr.readline()), said
        streams = await LocalMachine(self.machine.paths).open_socket()
        self.channel = await Channel.open(*calls_over(*streams), window=False)
        self.host = self.channel.environment
        await self.host.use_variables(self.machine.variables)

    def files(self):
        return {file.name: file.read_bytes().decode() for file in self.shop.glob("*.txt")}

    def without(self, author):
        """Every byte in the checkout that is not this author's."""
        kept = {
            name: "".join(it for it in text.splitlines(True) if author_of(it) != author)
            for name, text in self.files().items()
        }
        return {name: text for name, text in kept.items() if text}

    def line_by(self, author):
        return f"by {author} {next(self.numbers)}"

    def place(self):
        """A file, and a line in it that is there only once."""
        name = self.chance.choice(sorted(self.files()))
        lines = self.files()[name].splitlines()
        return name, self.chance.choice(ANCHORS if name in FILES else lines[:1])

    async def tell(self):
        commit_files(self.machine, **{name.replace(".", "_"): START for name in FILES})
        self.machine.configure("generate_titles = false")
        await self.connect()
        moves = {self.advance: 12, self.edit_by_hand: 3, self.commit: 4, self.rewind: 4}
        moves |= {self.commit_by_hand: 1, self.kill: 1}
        for _ in range(MOVES):
            [move] = self.chance.choices(list(moves), list(moves.values()))
            await move()
        while self.turns:
            await self.advance(next(iter(self.turns)))
        await self.commit()
        git(self.shop, "fsck", "--no-dangling")

    async def advance(self, author=None):
        """Take a thread one step on: its turn begins, then makes its edit, then ends."""
        author = author or self.chance.choice("ABC")
        if author not in self.threads:
            flags = Selection(policy="bypass")
            draft = await self.host.create_draft(str(self.shop), "claude", None, flags)
            self.threads[author] = draft.id
        if author not in self.turns:
            name = f"turn{next(self.numbers)}"
            self.model.scenes[name] = [self.model.held(f"{name}a", tool("Glob", pattern="none"))]
            await self.host.send(self.threads[author], uuid.uuid4().hex, name)
            await eventually(lambda: self.model.requests_for(name))
            self.turns[author] = name, False
        name, has_edited = self.turns.pop(author)
        if has_edited:
            self.model.release(f"{name}b")
            while (await self.host.thread(self.threads[author])).at_work:
                await self.host.changes()
            await self.host.mark_read(self.threads[author], 0)
        elif self.chance.random() < 0.8:
            scene = self.model.scenes[name]
            scene += [*self.edit_by(author), self.model.held(f"{name}b")]
            self.model.release(f"{name}a")
            await eventually(lambda: self.model.requests_for(name)[-1].step == len(scene) - 1)
            self.turns[author] = name, True
            if self.chance.random() < 0.6:
                await self.advance(author)
        else:
            self.turns[author] = name, False

    def edit_by(self, author):
        line, (name, anchor) = self.line_by(author), self.place()
        new = self.shop / f"{line.replace(' ', '-')}.txt"
        return self.chance.choice(
            [
                *[Claude(self.machine).edit(name, f"{anchor}\n", f"{anchor}\n{line}\n")] * 3,
                [tool("Write", file_path=str(new), content=f"{line}\n")],
                [tool("Bash", command=f"echo {line} >> {self.chance.choice([name, new.name])}")],
            ]
        )

    async def edit_by_hand(self):
        line, (name, anchor) = self.line_by("user"), self.place()
        if self.chance.random() < 0.3:
            (self.shop / f"{line.replace(' ', '-')}.txt").write_text(f"{line}\n")
        else:
            text = self.files()[name].replace(f"{anchor}\n", f"{anchor}\n{line}\n")
            (self.shop / name).write_text(text)

    async def commit_by_hand(self):
        git(self.shop, "add", "--all")
        git(self.shop, "commit", "-qm", "user", "--allow-empty")

    async def commit(self):
        """Every thread at once."""
        before, head = self.files(), git(self.shop, "rev-parse", "HEAD")
        await asyncio.gather(*map(self.commit_of, self.threads))
        assert self.files() == before
        assert git(self.shop, "diff", "--cached") == "" or self.done["kills"]
        self.check_commits_since(head)

    async def commit_of(self, author):
        with self.refusals("has no uncommitted", "nothing to commit", "has changed since"):
            plan = await self.host.plan_commit(self.threads[author], False)
            paths = [file.path for file in plan.files]
            await self.host.commit(self.threads[author], paths, author, plan.versions)
            self.done["commits"] += 1

    def check_commits_since(self, head):
        for row in git(self.shop, "log", "--format=%H %s", f"{head}..").splitlines():
            commit, author = row.split()
            patch = git(self.shop, "show", "--format=", "--no-renames", "-U0", commit)
            changed = [it for it in patch.splitlines() if it[0] in "+-" and it[1] not in "+-"]
            assert changed and {author_of(line[1:]) for line in changed} == {author}, row + patch

    async def rewind(self):
        if not (resting := [it for it in self.threads if it not in self.turns]):
            return
        thread_id = self.threads[author := self.chance.choice(resting)]
        before, of_others = self.files(), self.without(author)
        if not (turns := await self.host.turns(thread_id)):
            return
        index = self.chance.choice(turns).index
        preview = await self.host.preview_rewind(thread_id, index)
        if preview.no_files:
            return
        takes_all, cuts = self.chance.random() < 0.25, self.chance.random() < 0.3
        with self.refusals("history does not have"):
            await self.host.rewind(
                thread_id, index, "all" if takes_all else "own", cuts, preview.token
            )
            self.done["rewinds"] += self.files() != before
            assert takes_all or self.without(author) == of_others
            if takes_all or self.chance.random() < 0.3:  # which may have taken others' work
                assert await self.host.undo_rewind(thread_id) == {}
                assert self.files() == before

    async def kill(self):
        """The host, in the middle of commits or of a rewind."""
        head, author = git(self.shop, "rev-parse", "HEAD"), self.chance.choice("ABC")
        of_others, before = self.without(author), self.files()
        is_rewind = (
            author in self.threads and author not in self.turns and self.chance.random() < 0.5
        )

        async def rewind():
            thread_id = self.threads[author]
            for turn in (await self.host.turns(thread_id))[:1]:
                if not (preview := await self.host.preview_rewind(thread_id, turn.index)).no_files:
                    await self.host.rewind(thread_id, turn.index, "own", False, preview.token)

        host = self.machine.host()  # The process that was started only stands in for it.
        work = [rewind()] if is_rewind else map(self.commit_of, self.threads)
        working = asyncio.gather(*work, return_exceptions=True)
        await asyncio.sleep(self.chance.random() * 0.25)  # the seeded moment
        host.kill()
        self.server.wait()
        assert all(it is None or isinstance(it, Disconnected) for it in await working)
        await self.channel.close()
        await eventually(lambda: not self.machine.processes())
        for name, _ in self.turns.values():
            self.model.release(f"{name}a"), self.model.release(f"{name}b")
        self.turns.clear()
        self.done["kills"] += 1
        assert self.without(author) == of_others if is_rewind else self.files() == before
        assert not list(self.shop.glob(".git/*.lock"))
        # A staged removal would make the user's next commit take committed work out again.
        assert "\n-by" not in git(self.shop, "diff", "--cached")
        self.check_commits_since(head)
        await self.connect()
        known = {thread.id for thread in await self.host.threads_by_id(("",))}
        assert set(self.threads.values()) <= known

    @contextlib.contextmanager
    def refusals(self, *expected):
        try:
            yield
        except LinkCodeError as error:
            if not any(words in str(error) for words in expected):
                raise


async def interleave(machine, seed):
    story = Story(machine, seed)
    try:
        await story.tell()
    finally:
        await story.channel.close()
    assert "Traceback" not in machine.log, machine.log
    return story.done


async def main(count, first=0):
    failed, done = [], collections.Counter()
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as home, contextlib.closing(Machine(Path(home))) as it:
            try:
                done += await interleave(it, seed)
            except Exception:
                traceback.print_exc()
                failed.append(seed)
        print(seed, "FAILED" if seed in failed else "ok", flush=True)
    print(f"{count - len(failed)} of {count} lost nothing, over {dict(done)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*map(int, sys.argv[1:]))))
