"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)


def required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def create_resource_table(name: str, *columns: Any) -> None:
    op.create_table(
        name,
        required("id", sa.Text),
        required("created_at", TIME),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("request_hash", sa.Text),
        *columns,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        sa.UniqueConstraint("idempotency_key", name=f"uq_{name}_idempotency_key"),
    )
    create_index(name, "created_at")


def create_index(table: str, column: str) -> None:
    op.create_index(f"ix_{table}_{column}", table, [column])


def upgrade() -> None:
    create_resource_table(
        "datasets",
        required("name", sa.Text),
        required("size_bytes", sa.BigInteger),
        required("sha256", sa.Text),
        required("n_rows", sa.BigInteger),
        required("n_columns", sa.Integer),
        required("profile", sa.JSON),
        required("table_key", sa.Text),
        required("table_sha256", sa.Text),
    )
    create_resource_table(
        "jobs",
        required("kind", sa.Text),
        required("status", sa.Text),
        required("dataset_id", sa.Text),
        sa.Column("model_id", sa.Text),
        required("spec", sa.JSON),
        sa.Column("time_limit_seconds", sa.Double),
        sa.Column("started_at", TIME),
        sa.Column("finished_at", TIME),
        required("stage", sa.Text),
        required("done", sa.BigInteger),
        required("total", sa.BigInteger),
        sa.Column("error", sa.JSON),
        sa.Column("result", sa.JSON),
        required("attempt", sa.Integer),
        required("crashes", sa.Integer),
    )
    for column in ("status", "dataset_id", "model_id"):
        create_index("jobs", column)
    create_resource_table(
        "models",
        required("algorithm", sa.Text),
        sa.Column("job_id", sa.Text),
        sa.Column("dataset_id", sa.Text),
        required("size_bytes", sa.BigInteger),
        sa.Column("held_out_sha256", sa.Text),
        required("info", sa.JSON),
        sa.Column("report", sa.JSON),
        sa.UniqueConstraint("job_id", name="uq_models_job_id"),
    )
    op.create_table(
        "aliases",
        required("name", sa.Text),
        required("model_id", sa.Text),
        required("created_at", TIME),
        required("updated_at", TIME),
        sa.PrimaryKeyConstraint("name", name="pk_aliases"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_aliases_model_id"),
    )
    create_index("aliases", "model_id")
    op.create_table(
        "alias_moves",
        required("id", sa.Integer),
        required("name", sa.Text),
        required("action", sa.Text),
        required("model_id", sa.Text),
        sa.Column("previous_model_id", sa.Text),
        sa.Column("idempotency_key", sa.Text),
        required("created_at", TIME),
        sa.PrimaryKeyConstraint("id", name="pk_alias_moves"),
        sa.ForeignKeyConstraint(
            ["name"], ["aliases.name"], name="fk_alias_moves_name", ondelete="CASCADE"
        ),
    )
    create_index("alias_moves", "name")
    op.create_table(
        "workers",
        required("id", sa.Text),
        required("beats", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
    op.create_table(
        "loose_files",
        required("key", sa.Text),
        required("listed_at", TIME),
        required("condemned", sa.Boolean),
        sa.PrimaryKeyConstraint("key", name="pk_loose_files"),
    )
