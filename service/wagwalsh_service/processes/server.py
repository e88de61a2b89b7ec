"""`wagwalsh serve`: the API, and a worker beside it."""

import uvicorn

from wagwalsh_service.app import create_app
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings


def serve(settings: Settings, with_worker: bool) -> None:
    services = Services(settings)
    app = create_app(services)
    services.open()
    uvicorn.run(app, host=settings.listen_host, port=settings.listen_port, access_log=False)
