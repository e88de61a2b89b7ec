"""The client's errors in the command's words, with their exit codes."""

from wagwalsh.errors import JobError, ServerError, WagwalshError
from wagwalsh_service.cli.failures import Exit, Failure
from wagwalsh_service.cli.flags import field_error, with_flags

EXITS = {401: Exit.NO_ACCESS, 403: Exit.NO_ACCESS, 404: Exit.NOT_FOUND, 409: Exit.CONFLICT}
EXITS |= {400: Exit.REFUSED, 413: Exit.REFUSED, 422: Exit.REFUSED}


def explain(error: Failure | WagwalshError | OSError) -> tuple[str, Exit]:
    message, code = with_flags(str(error)), Exit.USAGE
    match error:
        case Failure():
            message, code = str(error), error.code
        case OSError():  # One in writing is already a Failure.
            message = f"Cannot read {error.filename or 'the file'}: {error.strerror or error}."
        case JobError():
            code = Exit.JOB_FAILED
        case ServerError():
            code = EXITS.get(error.status or 0, Exit.UNAVAILABLE)
            # A conflict's own message has its entries, and says what they mean.
            if error.problems and code is not Exit.CONFLICT:
                message = " ".join(dict.fromkeys(field_error(*each) for each in error.problems))
    return " ".join([message, *getattr(error, "__notes__", ())]), code
