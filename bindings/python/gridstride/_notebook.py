"""A result's own HTML page, cut down to sit in a notebook.

The page has escaped all of a user's text, so every tag in it is one of ours, and patterns can find them.
"""

import html
import re
from collections.abc import Iterable, Sequence

from ._errors import InputError

_MOST_ROWS = 25
_MOST_OPEN_PLOTS = 3
_ALWAYS_OPEN = ("Greeks", "Trades", "Netting sets", "Pillars")

# These undo what the notebooks' own style sheets, dark ones too, do to tables.
_STYLE = """
.gridstride{color:#1c2430;background:#fff;font:14px/1.4 system-ui,sans-serif;max-width:960px;margin:0;padding:.6em 1em}
.gridstride h1{font-size:1.3em;margin:.2em 0!important;color:inherit}
.gridstride table{color:inherit;margin:0!important;table-layout:auto;font-size:inherit}
.gridstride .heat{font-size:.8em} .gridstride tr{background:none!important} .gridstride td{max-width:none}
.gridstride>details{border-top:1px solid #dde2e8;padding:.4em 0}
.gridstride>details>summary{display:list-item;font-weight:600;color:inherit}
"""


class Plots:
    """Charts that a notebook shows. `titles` names them, and `svg` has those that are drawings, as text."""

    def __init__(self, style: str, sections: list[tuple[str, str]]) -> None:
        self.titles = [html.unescape(title) for title, _ in sections]
        drawings = (svg for _, content in sections for svg in re.findall("<svg(.*?</svg>)", content, re.DOTALL))
        lettering = 'font-family="sans-serif" font-size="12"'
        self.svg = [f'<svg xmlns="http://www.w3.org/2000/svg" {lettering}{svg}' for svg in drawings]
        self._html = _styled(style, "".join(_folded(title, content, True) for title, content in sections))

    def _repr_html_(self) -> str:
        return self._html

    def __repr__(self) -> str:
        return f"<gridstride plots for a notebook: {', '.join(self.titles)}>"


def _styled(style: str, body: str) -> str:
    """The style sheet is confined to the body, and MathJax is told to leave its dollar signs alone."""

    def confined(rule: re.Match[str]) -> str:
        return ",".join(f".gridstride {selector.strip()}" for selector in rule[1].split(",")) + rule[2]

    own = re.sub(r"([^{}]+)(\{[^{}]*\})", confined, style)
    return f'<style>{own}{_STYLE}</style><div class="gridstride tex2jax_ignore mathjax_ignore">{body}</div>'


def _parts(page: str) -> tuple[str, str, list[tuple[str, str]]]:
    """The style sheet, what comes before the first section, and each section's title and content."""
    head, _, body = page.rpartition("</body>")[0].partition("<body>")
    opening, *rest = re.split("<h2>(.*?)</h2>", body)
    style = head.partition("<style>")[2].partition("</style>")[0]
    return style, opening, list(zip(rest[::2], rest[1::2], strict=True))


def _shortened(table: re.Match[str]) -> str:
    *rows, end = table[0].split("</tr>")
    hidden = len(rows) - 1 - _MOST_ROWS
    if hidden < 2:
        return table[0]
    note = f'<tr><td colspan="{rows[0].count("<th>")}">… and {hidden:,} more rows, which to_html() has</td>'
    return "</tr>".join([*rows[: 1 + _MOST_ROWS], note, end])


def _folded(title: str, content: str, is_open: bool) -> str:
    content = re.sub('<table class="rows">.*?</table>', _shortened, content, flags=re.DOTALL)
    return f"<details{' open' * is_open}><summary>{title}</summary>{content}</details>"


def _is_plot(content: str) -> bool:
    return "<svg" in content or 'class="heat"' in content


def summary(page: str) -> str:
    """The page with its long tables cut, and all but its main sections folded. Plots of risk are opened first."""
    style, opening, sections = _parts(page)
    plotted = [title for title, content in sections if _is_plot(content)]
    plotted.sort(key=lambda title: not re.search("risk|vega|gamma|ladder|shifts|netting set", title, re.IGNORECASE))
    shown = {*plotted[:_MOST_OPEN_PLOTS], *(title for title, _ in sections if title in _ALWAYS_OPEN)}
    shown = shown or {title for title, _ in sections[:_MOST_OPEN_PLOTS]}
    return _styled(style, opening + "".join(_folded(title, content, title in shown) for title, content in sections))


def plots(page: str, words: str) -> Plots:
    style, _, sections = _parts(page)
    drawn = [(title, content) for title, content in sections if _is_plot(content)]
    chosen = [section for section in drawn if words.lower() in html.unescape(section[0]).lower()]
    if not chosen:
        titles = ", ".join(html.unescape(title) for title, _ in drawn)
        raise InputError(f"no plot's title has {words!r}; they are: {titles}" if drawn else "this result has no plots")
    return Plots(style, chosen)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A plain table, in the notebook's own style."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{row("th", header)}{body}</table>'
