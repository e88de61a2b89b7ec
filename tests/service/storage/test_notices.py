import os
from queue import SimpleQueue

import pytest

from tests.service.harness import PATIENCE, wait_until
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.database import Database
from wagwalsh_service.storage.notices import Notices


@pytest.fixture
def connect(tmp_path):
    """`connect(**settings)` stands for another process."""
    databases = []

    def connect(**settings):
        databases.append(Database(Settings(data_dir=tmp_path, **settings)))
        return Notices(databases[-1])

    yield connect
    for database in databases:
        database.engine.dispose()


def listening(notices):
    heard = SimpleQueue()
    notices.listen(lambda: heard.put(None))
    heard.get(timeout=PATIENCE)  # It calls back once it is connected.
    return heard


def test_every_listener_hears_each_notice(connect, database):
    listeners = [listening(connect(**database)) for _ in range(2)]
    for _ in range(3):
        connect(**database).send()
        for heard in listeners:
            heard.get(timeout=PATIENCE)
    assert all(heard.empty() for heard in listeners)


def test_the_pipes_of_dead_listeners_are_removed(connect, tmp_path):
    listening(notices := connect())
    notices.close()
    os.mkfifo(tmp_path / "wagwalsh.db.notices" / "killed")
    notices.send()
    assert not list((tmp_path / "wagwalsh.db.notices").iterdir())


@pytest.mark.integration
def test_a_listener_outlasts_an_outage(connect, postgres):
    notices = connect(database_url=postgres.new_database())
    heard = listening(notices)
    postgres.stop()
    notices.send()
    postgres.start()
    heard.get(timeout=PATIENCE)
    notices.send()
    wait_until(lambda: not heard.empty())
