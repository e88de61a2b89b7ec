import json
import re

import pytest

import wagwalsh
from tests.service.churn import ROW, predictions, upload_model


def test_ambiguous_file_is_settled_by_the_flag_that_the_error_names(cli):
    lines = [f"0{day}/02/2024;{day},5;-999;{day % 2}" for day in range(1, 9)]
    (cli.folder / "dates.csv").write_text("\n".join(["when;size;gap;floor", *lines]))
    upload = ("datasets", "upload", "dates.csv")

    assert "--date-order" in cli(*upload).stderr
    assert "--date-order" in cli.error(3, "train", "dates.csv", "--target", "floor")

    settled = ("--date-order", "day_first", "--missing", "-999", "--kind", "floor=categorical")
    when, size, gap, floor = cli.json(*upload, *settled, "--header")["columns"]
    assert (when["maximum"], size["maximum"]) == ("2024-02-08", 8.5)
    assert (gap["n_missing"], floor["kind"]) == (8, "categorical")


def test_lists_are_the_apis_and_say_when_there_is_more(cli, client, wagged, walsh):
    newest = client.get("/v1/models", params={"limit": 1}).json()

    run = cli("models", "list", "--limit", 1, env={"COLUMNS": "20"})

    assert run.stdout.splitlines()[1].startswith(newest["items"][0]["id"])
    assert f"{newest['total'] - 1} more: add --offset 1" in run.stderr
    assert cli.json("models", "list", "--limit", 1) == newest


@pytest.mark.integration
def test_dataset_from_sample_to_deletion(cli):
    cli("datasets", "sample", "iris", "-o", "iris.csv")
    names = [f"--name={name}" for name in ("a", "b", "c=d", "e", "target")]
    shown = cli("datasets", "upload", "iris.csv", *names)
    dataset = re.match(r"Dataset (\w+)", shown.stdout)[1]

    assert re.search(r"\nc=d +numeric +0 +43 +1 to 6.9\n", shown.stdout)
    assert re.search(rf"{dataset} .* 150 +5 +iris.csv", cli("datasets", "list").stdout)
    cli("datasets", "update", dataset, "--kind", "c=d=text")
    assert cli.json("datasets", "show", dataset)["columns"][2]["kind"] == "text"
    cli("datasets", "delete", dataset)
    assert dataset in cli.error(4, "datasets", "show", dataset)


@pytest.mark.integration
def test_alias_is_moved_rolled_back_and_deleted(cli, server, wagged, model_file):
    other = upload_model(server, model_file)
    cli("aliases", "set", "managed", other)
    cli("aliases", "set", "managed", wagged)

    assert re.search(rf"managed +{wagged}", cli("aliases", "list").stdout)
    assert cli("aliases", "rollback", "managed").stdout == f"managed names {other}.\n"
    assert cli.json("aliases", "show", "managed")["model_id"] == other
    history = cli("aliases", "history", "managed").stdout
    assert re.findall(r"(set|rollback) +(\w+)", history) == [
        ("rollback", other),
        ("set", wagged),
        ("set", other),
    ]
    assert "managed" in cli.error(5, "models", "delete", other)
    cli("aliases", "delete", "managed")
    cli("models", "delete", other)
    assert server.client.get(f"/v1/models/{other}").status_code == 404


@pytest.mark.integration
def test_jobs_are_listed_by_kind_and_status(cli, client, wagged):
    job = client.get(f"/v1/models/{wagged}").json()["job_id"]
    listing = ("jobs", "list", "--limit", 1000, "--kind", "training", "--status")

    assert re.search(rf"{job} .* training +succeeded +{wagged}", cli(*listing, "succeeded").stdout)
    assert job not in cli(*listing, "failed").stdout
    assert cli.json("jobs", "wait", job)["model_id"] == wagged


@pytest.mark.integration
def test_model_moves_to_a_second_server_and_to_the_library(cli, client, walsh, start_server):
    second = start_server(worker=False)
    expected = predictions(client, walsh)

    cli("models", "download", walsh, "-o", "model.safetensors")
    cli("--url", second.url, "models", "upload", "model.safetensors", "--alias", "moved")

    assert predictions(second.client, "moved") == expected
    assert wagwalsh.load(cli.folder / "model.safetensors").predict([ROW]) == expected
    assert "model file" in cli.error(3, "models", "upload", "churn.csv", "--url", second.url)
    assert cli.json("models", "list", "--url", second.url)["total"] == 1


@pytest.mark.integration
def test_download_goes_by_the_files_ending(cli, client, wagged):
    for name, call in {"model.onnx": "onnx", "held.csv": "held-out"}.items():
        assert cli.json("models", "download", wagged, "-o", name) == {"output": name}
        assert (cli.folder / name).read_bytes() == client.get(f"/v1/models/{wagged}/{call}").content
    assert json.loads(cli("models", "schema", wagged).stdout)["required"] == list(ROW)
    assert "not text" in cli.on_terminal("models", "download", wagged, "-o", "-", code=2)
