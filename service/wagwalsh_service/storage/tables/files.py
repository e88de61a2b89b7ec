"""The table of stored files that no record owns."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from wagwalsh_service.storage.tables.base import Record, now


class LooseFile(Record):
    __tablename__ = "loose_files"

    key: Mapped[str] = mapped_column(primary_key=True)
    listed_at: Mapped[datetime] = mapped_column(default=now)
    released: Mapped[bool] = mapped_column("condemned", default=False)
