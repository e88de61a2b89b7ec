"""The options that choose a label, as every way of predicting takes them."""

from typing import Annotated

from pydantic import Field

PositiveClass = Annotated[
    str | None, Field(description="The class that `threshold` applies to. By default, the model's.")
]
Threshold = Annotated[
    float | None,
    Field(
        ge=0,
        le=1,
        strict=True,
        description="Answer `positive_class` exactly when its probability is at least this.",
    ),
]
