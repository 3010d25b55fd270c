import random

import pytest
from rich.cells import cell_len
from rich.segment import Segment

from linkcode_tui.ui.widgets.lines import wrap
from linkcode_tui.ui.widgets.theme import look_for
from linkcode_tui.ui.widgets.transcript.items import MarkdownBlocks
from linkcode_tui.ui.widgets.transcript.split import PIECE_CHARACTERS, Splitter, chunks, code_blocks

LOOK = look_for("dark")
FRAGMENTS = [
    *("word ", "**bold** ", "`code` ", "[a](b) ", "修复 ", "👩‍💻", "[/dim] ", "<b>", "\t", "\x1b"),
    *("\n", "\n", "\n\n", "\r\n", "# ", "- ", "  - ", "1. ", "10. ", "> ", "---\n", "    "),
    *("```", "```py\n", "````\n", "~~~\n", "| a | b |\n", "|---|--:|\n"),
    *("| 1 | 2 |\n" * 70, "line\n" * 70, "long " * 900),
]


def documents(seed, count):
    rng = random.Random(seed)
    weights = [1 if len(fragment) > 99 else 8 for fragment in FRAGMENTS]
    return [(rng, "".join(rng.choices(FRAGMENTS, weights, k=60))) for _ in range(count)]


def shown(markdown, width=40):
    rows = [row for block in MarkdownBlocks().of(markdown) for row in block.rows(width, LOOK)]
    return ["".join(run.text for run in row).rstrip() for row in rows]


def test_text_cut_at_any_points_ends_as_the_same_blocks_as_when_whole():
    for rng, text in documents(1, 300):
        streamed = MarkdownBlocks()
        for cut in sorted(rng.sample(range(len(text)), min(len(text), 80))):
            streamed.of(text[:cut])
        assert streamed.of(text) == MarkdownBlocks().of(text)


def test_rows_fit_the_width_and_hold_no_escape():
    for rng, text in documents(2, 60):
        width = rng.randint(30, 100)
        assert all(cell_len(row) <= width and "\x1b" not in row for row in shown(text, width))


@pytest.mark.parametrize(
    "text",
    [
        "word " * 50_000,
        "x" * 250_000,
        "```\n" + "code\n" * 5_000,
        "|a|b|\n|-|-|\n" + "|1|2|\n" * 1_000,
    ],
    ids=["paragraph", "word", "code", "table"],
)
def test_huge_blocks_come_in_small_pieces_and_lose_nothing(text):
    pieces = Splitter().split(text)[1]
    assert max(len(piece.text) for piece in pieces) <= 3 * PIECE_CHARACTERS
    assert "".join(piece.text for piece in pieces) == text.removeprefix("```\n")
    assert "".join(chunks(text)).replace("\n", "") == text.replace("\n", "")


def test_lists_tables_and_links():
    assert shown("1. one\n\n1. two\n   ```sh\n   ls\n   ```\n   - see [docs](http://x.test)") == [
        *("1. one", "2. two", "", "    ls", "", "• see docs (http://x.test)")
    ]
    assert shown("| a | n |\n|---|--:|\n| long | 1000 |\n| b | 2 |") == [
        *("a    │    n", "─────┼─────", "long │ 1000", "b    │    2")
    ]


def test_code_is_coloured_and_copied_whole():
    [block] = MarkdownBlocks().of("```python\ndef f(): pass\n```")
    colours = {run.text: run.style.color for run in block.rows(40, LOOK)[0]}
    assert colours["def"] == LOOK.keyword.color != colours["f"]
    code = "\n".join(f"line {number}" for number in range(200))
    assert code_blocks(f"a\n```\n{code}\n```\nb\n~~~\nlast") == [code, "last"]


def test_wrapping_code_loses_no_character():
    rng = random.Random(3)
    for _ in range(300):
        parts = rng.choices(["a", " ", "  ", "修", "👩‍💻", "é"], k=rng.randint(0, 50))
        rows = wrap([Segment(part) for part in parts], width := rng.randint(2, 12), at_words=False)
        lines = ["".join(run.text for run in row) for row in rows]
        assert "".join(lines) == "".join(parts) and max(map(cell_len, lines)) <= width
