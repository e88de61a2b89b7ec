import pytest

from tests.service.churn import churn_csv
from tests.service.cli.terminal import Cli
from tests.service.harness import free_port


@pytest.fixture
def cli(server, tmp_path):
    """The command, against the shared server, in a folder that holds churn.csv."""
    (tmp_path / "churn.csv").write_text(churn_csv(60))
    return Cli(server.url, tmp_path)


@pytest.fixture
def offline(tmp_path):
    """The command, with no server at its address."""
    (tmp_path / "churn.csv").write_text(churn_csv(60))
    return Cli(f"http://127.0.0.1:{free_port()}", tmp_path)
