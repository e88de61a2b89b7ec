"""The call that gives a sample table."""

from typing import Annotated, Literal

from fastapi import Path, Response

from wagwalsh_service.http.routing import ServicesDep, new_router

router = new_router("datasets")

SampleName = Literal["wine", "breast_cancer", "iris"]

_made: dict[SampleName, str] = {}


@router.get(
    "/v1/samples/{name}",
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
async def get_sample(
    name: Annotated[SampleName, Path(description="Which table.")], services: ServicesDep
) -> Response:
    """One of scikit-learn's bundled tables, as CSV. The column to predict is `target`."""
    if name not in _made:
        _made[name] = await services.children.call(
            "wagwalsh_service.datasets.sample_tables:as_csv", name=name
        )
    disposition = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(_made[name], media_type="text/csv", headers=disposition)
