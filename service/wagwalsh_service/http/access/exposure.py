"""The check made before the server listens: only loopback may go without a key."""

from ipaddress import ip_address

from wagwalsh_service.errors import StartupError
from wagwalsh_service.settings import Settings

_HOW_TO_SET = (
    "Set one and start again:\n"
    "  export WAGWALSH_API_KEY=$(python3 -c 'import secrets; print(secrets.token_urlsafe())')\n"
    "Clients then send it in the header 'Authorization: Bearer <key>'."
)


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine. Names are not looked up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(settings: Settings) -> None:
    """Refuse an address, or a pair of keys, that would leave the server open."""
    host = settings.listen_host
    if settings.api_key is not None:
        if settings.api_key == settings.predict_key:
            raise StartupError(
                "WAGWALSH_PREDICT_KEY is the same as WAGWALSH_API_KEY, so it could do more than "
                "predict. Give it another value."
            )
    elif not is_loopback(host):
        raise StartupError(
            f"Other machines can reach {host or 'every address'}, so listening there needs a key "
            f"in WAGWALSH_API_KEY. {_HOW_TO_SET}"
        )
    elif settings.predict_key is not None:
        raise StartupError(
            "WAGWALSH_PREDICT_KEY restricts nothing while every call is open. It needs a key in "
            f"WAGWALSH_API_KEY beside it. {_HOW_TO_SET}"
        )
