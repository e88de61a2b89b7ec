"""Lists, a page at a time and newest first."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    """Subclass it, as in `class JobPage(Page[Job])`, so that the schema has a plain name."""

    items: list[Item] = Field(description="This page's entries, newest first.")
    total: int = Field(description="The number of entries on all pages.")
    limit: int = Field(description="The most entries that a page holds.")
    offset: int = Field(description="The number of entries before this page.")


@dataclass(frozen=True)
class Paging:
    limit: Annotated[int, Query(ge=1, le=1000, description="The most entries to return.")] = 50
    offset: Annotated[int, Query(ge=0, le=10**9, description="Entries to skip.")] = 0

    def fetch(self, session: Session, query: Select[Any]) -> dict[str, Any]:
        """Run an ordered query. The result has a `Page`'s fields, with records as its items."""
        total = session.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
        items = session.scalars(query.limit(self.limit).offset(self.offset)).all()
        return {"items": items, "total": total, "limit": self.limit, "offset": self.offset}


PagingDep = Annotated[Paging, Depends()]
