"""Puts together what serves models: their routes, and the middleware in front of every route."""

from fastapi import FastAPI
from fastapi.routing import APIRoute

from wagwalsh_service.access.guard import KeyGuard, SiteGuard
from wagwalsh_service.access.prefix import PathPrefix
from wagwalsh_service.aliases import routes as aliases
from wagwalsh_service.api_docs import routes as api_docs
from wagwalsh_service.inference import routes as inference
from wagwalsh_service.inference.errors import reshape_errors
from wagwalsh_service.models import diagnostics, transfer
from wagwalsh_service.models import routes as models
from wagwalsh_service.models.cache import ModelCache
from wagwalsh_service.observability import routes as observability
from wagwalsh_service.observability.metrics import Metrics
from wagwalsh_service.observability.observer import Observer
from wagwalsh_service.predictions import routes as predictions
from wagwalsh_service.predictions.dispatch import Dispatcher
from wagwalsh_service.predictions.shortcut import Shortcut
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings


def install(app: FastAPI, services: Services) -> None:
    """Call this once the application has its exception handlers."""
    cache = app.state.models = ModelCache(services)
    metrics = app.state.metrics = Metrics(services.database, cache)
    app.state.dispatcher = Dispatcher(services, cache, metrics)
    features = (
        models,
        diagnostics,
        transfer,
        predictions,
        aliases,
        inference,
        observability,
        api_docs,
    )
    for feature in features:
        app.include_router(feature.router)
    reshape_errors(app)
    _add_middleware(app, services.settings, metrics)


def _add_middleware(app: FastAPI, settings: Settings, metrics: Metrics) -> None:
    """From the innermost to the outermost."""
    scoring_routes = [
        route
        for route in (*predictions.router.routes, *inference.router.routes)
        if isinstance(route, APIRoute) and route.methods == {"POST"}
    ]
    app.add_middleware(Shortcut, scoring_routes)
    if settings.api_key is None:
        app.add_middleware(SiteGuard, settings.allowed_hosts)
    else:
        app.add_middleware(KeyGuard, settings.api_key, settings.predict_key)
    if settings.root_path:
        app.add_middleware(PathPrefix, settings.root_path)
    app.add_middleware(Observer, metrics, settings.access_log)
