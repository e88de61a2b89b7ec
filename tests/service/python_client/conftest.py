import pytest

import wagwalsh


@pytest.fixture(scope="session")
def remote(server):
    with wagwalsh.connect(server.url) as client:
        yield client
