"""Print the OpenAPI document: `python -m wagwalsh_service.openapi > openapi.json`."""

import json
from pathlib import Path

from wagwalsh_service.app import create_app
from wagwalsh_service.http.api_docs.document import build_document
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings

if __name__ == "__main__":
    # The defaults, whatever the environment holds.
    app = create_app(Services(Settings.model_construct(data_dir=Path.cwd())))
    print(json.dumps(build_document(app), indent=2))
