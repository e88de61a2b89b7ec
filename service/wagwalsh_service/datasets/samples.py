"""The call that gives a sample table."""

from typing import Annotated, Literal

from fastapi import Path, Response

from wagwalsh_service.datasets.tasks import sample_csv
from wagwalsh_service.http.routing import ServicesDep, new_router

router = new_router("datasets")

SampleName = Literal["wine", "breast_cancer", "iris"]

_cache: dict[SampleName, str] = {}


@router.get(
    "/v1/samples/{name}",
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
async def get_sample(
    name: Annotated[SampleName, Path(description="Which table.")], services: ServicesDep
) -> Response:
    """One of scikit-learn's bundled tables, as CSV. The column to predict is `target`."""
    if name not in _cache:
        _cache[name] = await services.children.run(sample_csv, name)
    disposition = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(_cache[name], media_type="text/csv", headers=disposition)
