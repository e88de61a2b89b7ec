"""The examples in the documentation, for the tests that run them."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def code_block(page, start):
    """The one fenced block of a page that starts with this text."""
    blocks = re.findall(r"```\w*\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    (block,) = (block for block in blocks if block.startswith(start))
    return block
