"""What the library raises when its input is at fault. Each message names the cause and the fix."""


class WagwalshError(ValueError):
    """Base of every error that a user can put right.

    The message puts options in backticks, so that an interface can put its own names in their
    place. `fields` says which are at fault. Options of `ReadOptions` need no entry there.
    """

    def __init__(self, message: str, *, fields: list[str] | None = None) -> None:
        super().__init__(message)
        self.fields = fields or []


class TableError(WagwalshError):
    """A file cannot be read as a table, or can be read in more than one way."""


class LimitError(WagwalshError):
    """Input is past a stated limit."""


class RowError(WagwalshError):
    """Rows to predict do not fit the model's schema."""


class TrainingError(WagwalshError):
    """A table, target or parameter cannot give a classifier."""


class ModelFileError(WagwalshError):
    """A model file is damaged, or is not one."""


class MissingExtraError(WagwalshError):
    """A feature needs an optional package that is not installed."""


class ServerError(WagwalshError):
    """A server refused a call. `problems` pairs each field at fault with its own message."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        problems: list[tuple[str, str]] | None = None,
    ) -> None:
        self.status, self.problems = status, problems or []
        super().__init__(message, fields=[field for field, _ in self.problems])

    def replace(self, old: str, new: str) -> None:
        """Put the caller's name for something in place of the server's."""
        self.args = (str(self).replace(old, new),)
        self.problems = [(field, text.replace(old, new)) for field, text in self.problems]


class UnavailableError(ServerError):
    """No wagwalsh server answers, or it cannot do the work just now."""


class JobError(WagwalshError):
    """A job on a server failed, or was cancelled."""


class TableWarning(UserWarning):
    """A server read a file, but skipped or assumed something."""


class TrainingWarning(UserWarning):
    """A model was trained, but its figures are in doubt."""


class RowWarning(UserWarning):
    """Rows were scored, but some have a missing, unseen or far-off value, or an odd label."""
