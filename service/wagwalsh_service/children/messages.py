"""What a parent and its child send each other.

A call goes down as a pickle. Replies come up as lines of JSON, since the child may just have
parsed a hostile file, and unpickling its reply would let it run code in the parent.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter

import wagwalsh.errors
import wagwalsh_service.errors

# The errors that a child can report by name.
ERRORS: dict[str, type[Exception]] = {
    name: kind
    for name, kind in (vars(wagwalsh.errors) | vars(wagwalsh_service.errors)).items()
    if isinstance(kind, type) and issubclass(kind, Exception)
}


@cache
def result_adapter(task: Callable[..., Any]) -> TypeAdapter[Any]:
    """Converts a task's result to JSON and back, by its return annotation."""
    return TypeAdapter(get_type_hints(task).get("return", Any))


def relayed_progress(stage: str, done: int, total: int) -> None:
    """As a task's argument, this stands for the progress callback that its `Child` was given."""
