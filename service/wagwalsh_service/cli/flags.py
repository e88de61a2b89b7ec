"""The server's messages name fields of the API. Here they get the names of the command's flags."""

import re

_SAME_NAME = (
    "separator quote encoding header start_line rename_duplicates ragged sheet missing decimal "
    "date_order case_sensitive target algorithm preset seed cv_folds group_column time_column "
    "positive_class threshold class_weight sweep bias_variance strict"
)
FLAGS = {name: f"--{name.replace('_', '-')}" for name in _SAME_NAME.split()} | {
    "names": "--name",
    "kinds": "--kind",
    "columns": "--column",
    "params": "--param",
    "time_limit_seconds": "--time-limit",
}


def with_flags(message: str) -> str:
    message = re.sub(r"GET /v1/(\w+)(?= lists)", r"'wagwalsh \1 list'", message)
    message = re.sub(r"PUT /v1/aliases/([\w.-]*\w)", r"'wagwalsh aliases set \1 MODEL'", message)
    message = message.replace("leave it out with `columns`", "leave it out with --drop")
    return re.sub(r"`(\w+)`", lambda found: FLAGS.get(found[1], found[0]), message)


def flag_for(field: str) -> str:
    """What stands before a complaint about a field: `params.n_hidden` is `--param n_hidden: `."""
    if field == "body":
        return ""
    name, _, rest = field.partition(".")
    return f"{FLAGS.get(name, name)} {rest}".rstrip() + ": "
