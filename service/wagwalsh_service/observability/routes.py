"""The page that Prometheus scrapes."""

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from wagwalsh_service.http.routing import new_router

router = new_router("health")


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """This process's counters and the state of the job queue, in Prometheus's text format."""
    page = generate_latest(request.app.state.metrics.registry)
    return Response(page, media_type=CONTENT_TYPE_PLAIN_0_0_4)
