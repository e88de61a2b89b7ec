"""The Compose and Kubernetes files. No engine or cluster is contacted."""

import json
import re
import subprocess
from importlib.metadata import version

import pytest

from tests.environments import ROOT, conda_program
from wagwalsh_service.settings import Settings

pytestmark = pytest.mark.integration

DEPLOY = ROOT / "deploy"
SECRETS = {
    "WAGWALSH_API_KEY": "api-key",
    "POSTGRES_PASSWORD": "p@ss/word",
    "STORE_SECRET_KEY": "store-key",
}
SHUTDOWN_SECONDS = Settings.model_fields["shutdown_seconds"].default


def compose_config(name, variables):
    command = [conda_program("docker-compose"), "-f", DEPLOY / name, "config", "--format=json"]
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def compose_services(name):
    done = compose_config(name, SECRETS)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.fixture(scope="module")
def manifests():
    import yaml  # Not installed for `make test`, which also collects this file.

    files = sorted((DEPLOY / "kubernetes").iterdir())
    found = [one for file in files for one in yaml.safe_load_all(file.read_text())]
    return {(one["kind"], one["metadata"]["name"]): one for one in found}


@pytest.mark.parametrize("name", ["compose.yaml", "compose.cluster.yaml"])
def test_compose_runs_the_image_confined_and_publishes_only_on_loopback(name):
    services = compose_services(name).values()
    ours = [service for service in services if "build" in service]
    assert ours
    for service in ours:
        assert (service["build"]["context"], service["read_only"]) == (str(ROOT), True)
        assert (ROOT / service["build"]["dockerfile"]).is_file()
        assert [volume["target"] for volume in service["volumes"]] == ["/data"]
        assert int(service["stop_grace_period"].removesuffix("s")) > SHUTDOWN_SECONDS
    assert {port["host_ip"] for one in services for port in one.get("ports", [])} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("name", "secret"),
    [("compose.yaml", "WAGWALSH_API_KEY"), *(("compose.cluster.yaml", one) for one in SECRETS)],
)
def test_compose_has_no_default_for_a_secret(name, secret):
    done = compose_config(name, {key: SECRETS[key] for key in SECRETS.keys() - {secret}})
    assert done.returncode != 0
    assert secret in done.stderr


def test_the_cluster_shares_its_credentials_and_no_disk():
    services = compose_services("compose.cluster.yaml")
    database, store = services["database"]["environment"], services["store"]["environment"]
    for name in ("api-1", "api-2", "worker"):
        variables = services[name]["environment"]
        assert variables["PGPASSWORD"] == database["POSTGRES_PASSWORD"] == "p@ss/word"
        assert store.items() <= variables.items()
        assert ("WAGWALSH_API_KEY" in variables) == (name != "worker")
        assert "source" not in services[name]["volumes"][0]


def test_kubernetes_manifests_fit_the_strict_schemas(manifests):
    from kubernetes_validate import utils

    versions = utils.all_versions()
    for manifest in manifests.values():
        for release in (versions[0], versions[-1]):
            utils.validate(manifest, release, strict=True)
    misspelt = {**manifests["Service", "wagwalsh"], "spec": {"selectors": {}}}
    with pytest.raises(utils.ValidationError):
        utils.validate(misspelt, versions[-1], strict=True)


@pytest.mark.parametrize("name", ["wagwalsh-api", "wagwalsh-worker"])
def test_pods_are_probed_limited_and_confined(manifests, name):
    template = manifests["Deployment", name]["spec"]["template"]
    (container,) = template["spec"]["containers"]
    assert container["image"] == f"wagwalsh:{version('wagwalsh')}"
    assert {"startupProbe", "livenessProbe"} <= container.keys()
    assert container["resources"]["limits"].keys() == {"cpu", "memory"}
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert template["spec"]["terminationGracePeriodSeconds"] > SHUTDOWN_SECONDS
    selector = manifests["Service", "wagwalsh"]["spec"]["selector"]
    is_served = selector.items() <= template["metadata"]["labels"].items()
    assert is_served == ("readinessProbe" in container) == (name == "wagwalsh-api")


def test_no_probe_takes_replicas_out_of_service_with_the_store(manifests):
    (api,) = manifests["Deployment", "wagwalsh-api"]["spec"]["template"]["spec"]["containers"]
    assert api["readinessProbe"]["httpGet"]["path"] == "/health/serving"
    assert '"/health/serving"' in (DEPLOY / "healthcheck").read_text()


def test_the_files_name_only_settings_and_paths_that_exist():
    text = "".join(path.read_text() for path in DEPLOY.rglob("*") if path.is_file())
    settings = {name.lower() for name in re.findall(r"WAGWALSH_(\w+)", text)}
    assert {"api_key"} <= settings <= Settings.model_fields.keys()
    paths = json.loads((ROOT / "openapi.json").read_text())["paths"]
    assert {"/health/live"} <= set(re.findall(r"/health/\w+", text)) <= paths.keys()
