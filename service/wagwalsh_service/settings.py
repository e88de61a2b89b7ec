"""Everything that can be configured. Each field is read from `WAGWALSH_<NAME>`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MEGABYTE = 1024**2


def _stripped(secret: SecretStr) -> SecretStr:
    """A secret made from a file ends in a line break, which no header could carry."""
    if text := secret.get_secret_value().strip():
        return SecretStr(text)
    raise ValueError("it is blank")


def _split(hosts: object) -> object:
    return hosts.replace(",", " ").split() if isinstance(hosts, str) else hosts


Secret = Annotated[SecretStr, AfterValidator(_stripped)]
Folder = Annotated[Path, AfterValidator(lambda folder: folder.expanduser().resolve())]
Prefix = Annotated[str, BeforeValidator(lambda prefix: f"/{prefix.strip('/')}".rstrip("/"))]
AnyCase = BeforeValidator(lambda word: word.lower())


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="WAGWALSH_", env_ignore_empty=True, hide_input_in_errors=True, frozen=True
    )

    data_dir: Folder = Path("wagwalsh-data")
    database_url: Secret | None = None
    store_url: str | None = None
    store_stall_seconds: float = Field(default=20, ge=1)

    # Not `host` and `port`: Kubernetes sets WAGWALSH_PORT=tcp://... for a service of that name.
    listen_host: str = "127.0.0.1"
    listen_port: int = Field(default=8000, ge=0, le=65535)
    root_path: Prefix = Field(default="", pattern=r"^(/[A-Za-z0-9._~-]+)*$")
    processes: int = Field(default=1, ge=1)
    keep_alive_seconds: int = Field(default=75, ge=1)
    shutdown_seconds: int = Field(default=25, ge=1)

    api_key: Secret | None = None
    predict_key: Secret | None = None
    allowed_hosts: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)] = ()
    log_level: Annotated[Literal["debug", "info", "warning", "error"], AnyCase] = "info"
    access_log: bool = True
    live_drift: bool = True

    max_upload_bytes: int = Field(default=1024 * MEGABYTE, ge=1)
    max_columns: int = Field(default=5000, ge=1)
    max_concurrent_uploads: int = Field(default=32, ge=1)
    max_in_flight_bytes: int = Field(default=256 * MEGABYTE, ge=MEGABYTE)
    max_wait_seconds: float = Field(default=60, gt=0)
    max_stall_seconds: float = Field(default=60, gt=0)
    max_children: int = Field(default=2, ge=1)
    max_child_seconds: float = Field(default=1800, gt=0)
    max_predict_bytes: int = Field(default=64 * MEGABYTE, ge=1)
    max_reply_members: int = Field(default=1_000_000, ge=1)
    max_reply_values: int = Field(default=5_000_000, ge=1)
    max_reply_warnings: int = Field(default=1_000_000, ge=0)
    max_contribution_evaluations: int = Field(default=500_000, ge=1)
    max_model_bytes: int = Field(default=256 * MEGABYTE, ge=1)
    model_cache_bytes: int = Field(default=512 * MEGABYTE, ge=0)
    record_buffer_bytes: int = Field(default=64 * MEGABYTE, ge=1)
    max_job_work: float = Field(default=1e15, gt=0)
    max_queued_jobs: int = Field(default=100, ge=1)

    job_threads: int | None = Field(default=None, ge=1)
    job_priority: Annotated[Literal["idle", "low", "normal"], AnyCase] = "idle"
    worker_timeout_seconds: float = Field(default=30, ge=1)
    stray_file_seconds: float = Field(default=3600, ge=1)
