"""A report as HTML that loses nothing in an untrusted notebook.

Jupyter strips scripts, style sheets and inline SVG from such a notebook, so styles are inline and
plots are images. Text takes the page's colours, which makes it fit both light and dark themes.
"""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from typing import assert_never

from wagwalsh.common.messages import plain
from wagwalsh.display.blocks import (
    Block,
    Folded,
    Heading,
    Message,
    Omitted,
    Plot,
    Table,
    Text,
    Warnings,
)

_PARAGRAPH = "margin:4px 0"
_NOTE = "font-size:12px;opacity:0.75"
_WARNING = "margin:6px 0;padding:6px 10px;border-left:3px solid #e5a13a;background-color:#e5a13a22"
_FIGURE = "display:inline-block;vertical-align:top;max-width:100%;margin:8px 16px 8px 0"
_NUMBER = re.compile(r"[-+<>]?[\d.,]+%?( ± .*)?|-?")


def as_html(blocks: Iterable[Block]) -> str:
    return f'<div style="max-width:1100px;overflow-wrap:break-word">{_joined(blocks)}</div>'


def _joined(blocks: Iterable[Block]) -> str:
    return "".join(map(_element, blocks))


def _element(block: Block) -> str:
    match block:
        case Heading(text):  # A real heading would join the notebook's table of contents.
            return _div("margin:16px 0 4px;font-weight:bold", text)
        case Text(text, strong=True):
            return _div(f"{_PARAGRAPH};font-size:16px;font-weight:bold", text)
        case Text(text):
            return _div(_PARAGRAPH, text)
        case Message(text):
            return _with_code(_div(_PARAGRAPH, text))
        case Omitted(what):
            return _div(f"{_PARAGRAPH};{_NOTE}", f"Not shown: {what}.")
        case Warnings(messages):
            return "".join(_with_code(_div(_WARNING, message)) for message in messages)
        case Table(rows):
            return _table(rows)
        case Plot():
            return _figure(block)
        case Folded(title, blocks):
            summary = f'<summary style="display:list-item;cursor:pointer">{_text(title)}</summary>'
            return f'<details style="margin:8px 0">{summary}{_joined(blocks)}</details>'
        case _:
            assert_never(block)


def _text(text: object) -> str:
    """MathJax would typeset what lies between two `$`, unless each is in an element of its own."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escape(plain(text)))


def _div(style: str, text: str) -> str:
    return f'<div style="{style}">{_text(text)}</div>'


def _with_code(html: str) -> str:
    return re.sub(r"`(\w+)`", r"<code>\1</code>", html)


def _table(rows: Sequence[Sequence[object]]) -> str:
    head, *body = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    are_numbers = [all(_NUMBER.fullmatch(row[j]) for row in body) for j in range(len(head))]

    def line(tag: str, cells: list[str]) -> str:
        sides = ("right" if is_number else "left" for is_number in are_numbers)
        return "".join(
            f'<{tag} style="text-align:{side};padding:4px 10px">{_text(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )

    lines = "".join(f"<tr>{line('td', row)}</tr>" for row in body)
    return (
        '<div style="overflow-x:auto"><table style="margin:6px 0;width:auto;table-layout:auto">'
        f"<thead><tr>{line('th', head)}</tr></thead><tbody>{lines}</tbody></table></div>"
    )


def _figure(plot: Plot) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(plot.svg).decode()}"
    image = f'<img src="{source}" alt="{escape(plain(plot.title))}" style="max-width:100%">'
    # With no width of their own, the words wrap at that of the image.
    words = _div("font-weight:bold", plot.title), _div(_NOTE, plot.caption)
    above, below = (f'<div style="width:0;min-width:100%">{each}</div>' for each in words)
    return f'<div style="{_FIGURE}">{above}{image}{below}</div>'
