"""A deleted file that the store will not remove."""

from tests.service.harness import wait_until
from tests.service.observability.scraping import log_lines, scrape
from tests.service.tables import parcels


def test_a_failed_removal_is_logged_once_counted_and_retried(start_server, database):
    server = start_server(worker=False, **database)
    stuck, other = server.upload(parcels()), server.upload(parcels())
    [file] = server.data_dir.glob(f"files/datasets/{stuck['id']}*")
    file.unlink()
    (file / "inside").mkdir(parents=True)  # Not even root can unlink a folder.
    for dataset in (stuck, other):
        assert server.client.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    assert server.files() == []
    metric = scrape(server.client)
    assert (metric("pending_removals"), metric("failed_removals")) == (1, 1)

    # A new process that fails at it too must not log it again.
    server.restart(stray_file_seconds=1)  # Not before, as it also gives up a slow upload.
    server.stop()  # A sweep that came between the folder and the file would find nothing left.
    (file / "inside").rmdir()
    file.rmdir()
    file.touch()
    server.start()
    wait_until(lambda: not scrape(server.client)("pending_removals"))
    assert server.files() == []
    [line] = [line for line in log_lines(server) if "could not be removed" in line["message"]]
    assert (line["level"], line["key"]) == ("error", f"datasets/{file.name}")
    assert "directory" in line["cause"] or "permitted" in line["cause"]
