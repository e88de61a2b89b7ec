"""The HTTP application: every feature's routes, and the middleware in front of them."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.routing import APIRoute

from wagwalsh_service.comparisons import routes as comparisons
from wagwalsh_service.console import routes as console
from wagwalsh_service.datasets import routes as datasets
from wagwalsh_service.drift import routes as drift
from wagwalsh_service.drift.counter import TrafficCounter
from wagwalsh_service.drift.metrics import DriftCollector
from wagwalsh_service.http import problems
from wagwalsh_service.http.access.guard import KeyGuard, SiteGuard
from wagwalsh_service.http.api_docs import routes as api_docs
from wagwalsh_service.http.budget import Budget
from wagwalsh_service.http.prefix import PathPrefix
from wagwalsh_service.jobs import retraining
from wagwalsh_service.jobs import routes as jobs
from wagwalsh_service.jobs.metrics import JobCollector
from wagwalsh_service.models import routes as models
from wagwalsh_service.models.aliases import routes as aliases
from wagwalsh_service.models.cache import ModelCache
from wagwalsh_service.observability import health, metrics
from wagwalsh_service.observability.observer import Observer
from wagwalsh_service.observability.removals import RemovalCollector
from wagwalsh_service.outcomes import routes as outcomes
from wagwalsh_service.predictions import routes as predictions
from wagwalsh_service.predictions.dispatch import Dispatcher
from wagwalsh_service.predictions.fast_path import FastPath
from wagwalsh_service.predictions.v2 import routes as v2
from wagwalsh_service.recording.recorder import Recorder
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings

FEATURES = (
    datasets,
    jobs,
    comparisons,
    retraining,
    health,
    console,
    models,
    drift,
    predictions,
    aliases,
    outcomes,
    v2,
    metrics,
    api_docs,
)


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
    state = app.state
    state.services, state.metrics = services, metrics.Metrics(services.shared)
    state.metrics.registry.register(JobCollector(services.database))
    state.metrics.registry.register(store := health.StoreCollector(services))
    state.metrics.registry.register(RemovalCollector(services))
    state.budget = Budget(services, state.metrics.gauge)
    state.models = ModelCache(services, state.metrics)
    state.metrics.registry.register(DriftCollector(services, store))
    state.traffic = TrafficCounter(services.database)
    state.recorder = Recorder(services, state.metrics)
    state.dispatcher = Dispatcher(
        services, state.budget, state.models, state.metrics, state.traffic, state.recorder
    )
    for feature in FEATURES:
        app.include_router(feature.router)
    problems.install(app)
    _add_middleware(app, services.settings)
    return app


def _add_middleware(app: FastAPI, settings: Settings) -> None:
    """From the innermost to the outermost."""
    scoring_routes = [
        route
        for route in (*predictions.router.routes, *v2.router.routes)
        if isinstance(route, APIRoute) and route.methods == {"POST"}
    ]
    app.add_middleware(FastPath, scoring_routes)
    if settings.api_key is None:
        app.add_middleware(SiteGuard, settings.allowed_hosts)
    else:
        app.add_middleware(KeyGuard, settings.api_key, settings.predict_key)
    if settings.root_path:
        app.add_middleware(PathPrefix, settings.root_path)
    app.add_middleware(Observer, app.state.metrics, settings.access_log)
