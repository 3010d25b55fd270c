"""Markdown as rows of styled text."""

from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.segment import Segment
from rich.style import Style

from linkcode_tui.ui.widgets.lines import Runs, hang, tinted, width_of, wrap
from linkcode_tui.ui.widgets.theme import Look
from linkcode_tui.ui.widgets.transcript.code import displayable, highlight

Rows = list[list[Segment]]

NARROWEST_COLUMN = 4
# A piece may begin inside a list, where indentation is not code; and it must hide no text.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["code", "reference"])
)
_EMPHASIS = {"strong": Style(bold=True), "em": Style(italic=True), "s": Style(strike=True)}


def code_rows(code: str, language: str, width: int, look: Look) -> Rows:
    rows = []
    for line in highlight(code, language, look):
        for row in wrap(line, width - 2, at_words=False):
            padding = Segment(" " * (width - 1 - width_of(row)), look.text)
            rows.append(tinted([Segment(" ", look.text), *row, padding], look.raised))
    return rows


def markdown_rows(text: str, width: int, look: Look, style: Style) -> Rows:
    tree = SyntaxTreeNode(_PARSER.parse(displayable(text)))
    return _Renderer(look).blocks(tree.children, width, style)


class _Renderer:
    """Turns Markdown's syntax tree into styled rows."""

    def __init__(self, look: Look) -> None:
        self._look = look

    def blocks(self, nodes: Sequence[SyntaxTreeNode], width: int, style: Style) -> Rows:
        rows: Rows = []
        in_tight_list = any(node.type == "paragraph" and node.hidden for node in nodes)
        for node in nodes:
            if rows and not in_tight_list:
                rows.append([])
            rows += self._block(node, width, style)
        return rows

    def _block(self, node: SyntaxTreeNode, width: int, style: Style) -> Rows:
        look = self._look
        match node.type:
            case "heading":
                colour = look.accent if node.tag in ("h1", "h2") else style
                return wrap(list(self._inline(node, colour + _EMPHASIS["strong"])), width)
            case "bullet_list" | "ordered_list":
                return self._list(node, width, style)
            case "blockquote":
                bar = [Segment("│ ", look.border)]
                return hang(self.blocks(node.children, width - 2, look.muted), bar, bar)
            case "fence":
                return code_rows(node.content.removesuffix("\n"), node.info.strip(), width, look)
            case "hr":
                return [[Segment("─" * width, look.border)]]
            case "table":
                return self._table(node, width, style)
        return wrap(list(self._inline(node, style)), width)

    def _list(self, node: SyntaxTreeNode, width: int, style: Style) -> Rows:
        rows: Rows = []
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            marker = f"{number}. " if node.type == "ordered_list" else "• "
            body = self.blocks(item.children, width - len(marker), style)
            rows += hang(body or [[]], [Segment(marker, self._look.muted)])
        return rows

    def _table(self, node: SyntaxTreeNode, width: int, style: Style) -> Rows:
        lines = [line for section in node.children for line in section.children]
        bold = style + _EMPHASIS["strong"]
        cells = [
            [list(self._inline(cell, style if number else bold)) for cell in line.children]
            for number, line in enumerate(lines)
        ]
        widths = [max(1, *map(width_of, column)) for column in zip(*cells, strict=True)]
        room = width - 3 * (len(widths) - 1)
        if sum(min(size, NARROWEST_COLUMN) for size in widths) > room:
            return self._records(cells, width)
        while sum(widths) > room:
            widest = widths.index(max(widths))
            widths[widest] -= max(1, min(sum(widths) - room, widths[widest] // 8))
        alignments = [str(cell.attrs.get("style")) for cell in lines[0].children]
        head, *body = (self._table_line(line, widths, alignments) for line in cells)
        rule = Segment("─┼─".join("─" * size for size in widths), self._look.border)
        return [*head, [rule], *(row for line in body for row in line)]

    def _table_line(self, cells: Sequence[Runs], widths: list[int], alignments: list[str]) -> Rows:
        look = self._look
        columns = [wrap(cell, size) for cell, size in zip(cells, widths, strict=True)]
        rows: Rows = [[] for _ in range(max(map(len, columns)))]
        for y, row in enumerate(rows):
            for column, size, alignment in zip(columns, widths, alignments, strict=True):
                runs = column[y] if y < len(column) else []
                spare = size - width_of(runs)
                before = spare if "right" in alignment else spare // 2 * ("center" in alignment)
                row += [Segment(" │ ", look.border)] if row else []
                row += [Segment(" " * before, look.text), *runs]
                row.append(Segment(" " * (spare - before), look.text))
        return rows

    def _records(self, cells: list[Rows], width: int) -> Rows:
        """A table with too many columns for the pane, as a labelled line for each cell."""
        rows: Rows = []
        for line in cells[1:] or cells:
            for label, cell in zip(cells[0], line, strict=True):
                rows += wrap([*label, Segment(": ", self._look.muted), *cell], width)
            rows.append([])
        return rows[:-1]

    def _inline(self, parent: SyntaxTreeNode, style: Style) -> Iterator[Segment]:
        for node in parent.children:
            match node.type:
                case "text":
                    # Entities such as &#x202e; become characters only now.
                    yield Segment(displayable(node.content), style)
                case "code_inline":
                    yield Segment(node.content, style + self._look.warning)
                case "softbreak" | "hardbreak":
                    yield Segment("\n", style)
                case "link" | "image":
                    words = list(self._inline(node, style + Style(underline=True)))
                    address = str(node.attrs.get("href") or node.attrs.get("src"))
                    yield from words
                    if address != "".join(word.text for word in words):
                        yield Segment(f" ({displayable(address)})", self._look.muted)
                case kind:
                    yield from self._inline(node, style + _EMPHASIS.get(kind))
