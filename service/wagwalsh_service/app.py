"""The HTTP application: every feature's routes, put together."""

from importlib.metadata import version

from fastapi import FastAPI

from wagwalsh_service import health, problems, serving
from wagwalsh_service.console import routes as console
from wagwalsh_service.datasets import routes as datasets
from wagwalsh_service.jobs import routes as jobs
from wagwalsh_service.samples import routes as samples
from wagwalsh_service.services import Services


def create_app(services: Services) -> FastAPI:
    """Touches neither disk nor network. Whoever serves the app opens and closes `services`."""
    app = FastAPI(
        title="wagwalsh",
        version=version("wagwalsh"),
        root_path=services.settings.root_path,
        # A redirect would name the host and path that the server sees, not the proxy's.
        redirect_slashes=False,
        openapi_url=None,
        # It would export the text of errors, which quotes cells, and it costs each request time.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        separate_input_output_schemas=False,
    )
    app.state.services = services
    problems.install(app)
    for feature in (datasets, samples, jobs, health):
        app.include_router(feature.router)
    console.install(app)
    serving.install(app, services)
    return app
