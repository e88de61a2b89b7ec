"""Models on the wire."""

from datetime import datetime

from pydantic import Field

from wagwalsh.common.messages import listed, percent, quoted
from wagwalsh.model.info import ModelDescription, ModelInfo


class ModelSummary(ModelDescription):
    """A stored model: what it predicts, how well, and where it came from."""

    id: str = Field(examples=["mdl_5f1c2a9e7b3d4c8a6e0f1b2d"])
    created_at: datetime
    aliases: list[str] = Field(description="The aliases that name it now.")
    job_id: str | None = Field(
        description="The job that trained it. Null if it was uploaded, or made by `/decision`."
    )
    dataset_id: str | None = Field(description="Its dataset, which may since have been deleted.")
    dataset_ids: list[str] = Field(description="That one, and any that were stacked under it.")
    size_bytes: int = Field(description="The size of its file.")
    has_held_out: bool = Field(description="Whether its held-out predictions can be downloaded.")
    damaged: bool = Field(
        description="Whether its file was missing or damaged when a server last read it."
    )

    def __repr__(self) -> str:
        """One line, since these come in lists."""
        known_as = f" ({listed(self.aliases, most=2)})" if self.aliases else ""
        return (
            f"<Model {self.id}{known_as} of {quoted(self.target)}: {self.algorithm}, "
            f"held-out accuracy {percent(self.metrics.accuracy)}>"
        )


class ModelDetail(ModelInfo, ModelSummary):
    """A stored model, with the report of its training."""
