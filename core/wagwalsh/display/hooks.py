"""What `print`, a prompt and a notebook ask of an object."""

from wagwalsh.display.blocks import Blocks
from wagwalsh.display.html import as_html
from wagwalsh.display.text import as_text


class Displayed:
    """Shows a summary at a prompt, and a report in a notebook. It goes before `BaseModel`."""

    def _summary(self) -> Blocks:
        raise NotImplementedError

    def _report(self) -> Blocks:
        return self._summary()

    def __repr__(self) -> str:
        return as_text(self._summary())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return as_html(self._report())
