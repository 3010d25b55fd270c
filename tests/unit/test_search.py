import contextlib
import random

import pytest

from linkcode_tui.model.conversation.items import Message
from linkcode_tui.model.conversation.search import fold
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord
from linkcode_tui.store.database import Database
from linkcode_tui.store.search import search_messages


def stored(tmp_path, texts):
    thread = ThreadRecord("t", Agent("a"), Place("/"), Filing(0, 0))
    items = {("t", n): Message(kind="user", text=text) for n, text in enumerate(texts)}
    with contextlib.closing(Database(tmp_path / "db")) as database:
        database.save([thread], items, searchable=[("t", n, it) for n, it in enumerate(texts)])
    return lambda query: search_messages(tmp_path / "db", query, 1_000)


@pytest.mark.parametrize(
    ("query", "text", "match"),
    [
        ("migr", "Run the Migration", "Migr"),
        ("cafe", "Le Café noir", "Café"),
        ("STRASSE", "die Straße dort", "Straße"),
        ("登录", "修复登录问题", "登录"),
        ("ログ", "ログインを直す", "ログ"),
        ("foo_bar", "call foo_bar()", "foo_bar"),
        ("C++", "in C++ code", "C++"),
        ('"a" OR -b', 'try "a" OR -b here', '"a" OR -b'),
        ("%_", "LIKE '%_'", "%_"),
    ],
)
def test_text_is_found_as_typed(tmp_path, query, text, match):
    search = stored(tmp_path, ["foo bar in C code, a or b", text, "ロク"])
    assert [(hit.index, hit.match, hit.snippet) for hit in search(query)] == [(1, match, text)]


def test_the_index_finds_what_a_scan_finds(tmp_path):
    chance = random.Random(3)

    def words(length):
        return "".join(chance.choices('abé"*- (\n登ガ', k=length))

    texts = [words(chance.randint(1, 30)) for _ in range(200)]
    search = stored(tmp_path, texts)
    parts = [text[chance.randint(0, 9) :][:12] for text in texts]
    for query in map(str.strip, [*parts, *(words(chance.randint(2, 5)) for _ in range(300))]):
        scanned = [n for n, text in enumerate(texts) if query[1:] and fold(query) in fold(text)]
        assert [hit.index for hit in search(query)] == scanned[::-1], query
