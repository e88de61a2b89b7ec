"""What watching and replacing a served model needs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("alias", sa.Text))
    op.add_column("jobs", sa.Column("seconds_left", sa.BigInteger))
    op.create_index("ix_jobs_alias", "jobs", ["alias"])
    op.add_column("models", sa.Column("more_dataset_ids", sa.JSON))
    op.add_column("models", sa.Column("stripped_key", sa.Text))
    for table, flag in (("models", "damaged"), ("loose_files", "failed")):
        op.add_column(table, sa.Column(flag, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("aliases", sa.Column("record", sa.JSON))
    op.add_column("aliases", sa.Column("last_record", sa.JSON))
    op.create_table(
        "segments",
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("alias", sa.Text, nullable=False),
        sa.Column("last_at", sa.BigInteger, nullable=False),
        sa.Column("n_rows", sa.BigInteger, nullable=False),
        sa.Column("size_bytes", sa.BigInteger, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("damaged", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_segments"),
        sa.ForeignKeyConstraint(["alias"], ["aliases.name"], name="fk_segments_alias"),
    )
    op.create_index("ix_segments_alias", "segments", ["alias"])
    op.add_column("alias_moves", sa.Column("note", sa.JSON))
    op.add_column("alias_moves", sa.Column("differences", sa.JSON))
    op.create_table(
        "traffic",
        sa.Column("model_id", sa.Text, nullable=False),
        sa.Column("minute", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("totals", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("model_id", "minute", name="pk_traffic"),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name="fk_traffic_model_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_traffic_minute", "traffic", ["minute"])
