"""openapi-generator's clients run the example programs, and then a program of harder cases."""

import shutil

import pytest

from tests.service.clients.tools import EXAMPLES, HERE, link_node_modules, run_openapi_generator

pytestmark = pytest.mark.integration

DEBIAN_JARS = "/usr/share/java"
DEBIAN_GO_PACKAGES = "/usr/share/gocode"
JAVAC = "javac -J-XX:TieredStopAtLevel=1 -encoding utf-8 -d classes"
JAVA_SOURCE = "wagwalsh/src/main/java"


@pytest.fixture(autouse=True)
def programs(folder):
    for source in (EXAMPLES, HERE / "openapi_generator"):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    (folder / "commas.csv").write_text("1;1,000;p\n2;-1;q\n3;1;p\n4;2,500.5;q\n" * 10)


def check_main_job(printed):
    *results, refusal = printed.splitlines()
    assert results == ["150 rows, 2 missing", "succeeded", "setosa"]
    assert refusal.startswith("422 ")
    assert "'species'" in refusal


def check_hard_cases(printed, server):
    job_id, results, answer, file_size, parquet_start = printed.splitlines()
    job = server.job({"id": job_id})
    columns = server.client.get(f"/v1/datasets/{job['dataset_id']}").json()["columns"]

    found = [(column["name"], column["kind"], column["n_missing"]) for column in columns]
    assert found == [("a,b", "categorical", 0), ("größe", "numeric", 20), ("y", "categorical", 0)]
    sent = {name: job["spec"][name] for name in ("params", "seed", "class_weight")}
    assert sent == {"params": {"n_hidden": 2}, "seed": 2**32 - 1, "class_weight": {"p": 2}}
    assert results == "comparison:ComparisonResult outcomes:OutcomesResult scoring:ScoringResult"
    assert answer == "odd 0.123456789012"
    assert int(file_size) == len(server.client.get("/v1/models/walsh/file").content)
    assert parquet_start == "PAR1"


def test_python(shell, guarded):
    tools = run_openapi_generator(shell, "python")
    check_main_job(shell("python with_openapi_generator.py", tools))
    check_hard_cases(shell("python hard_cases.py", tools), guarded)


def test_typescript(shell, folder, guarded):
    run_openapi_generator(shell, "typescript-fetch")
    tools = link_node_modules(folder)
    files = "with_openapi_generator.ts hard_cases.ts"
    shell(f"npx tsc --strict --skipLibCheck --module commonjs --target es2022 {files}", tools)
    check_main_job(shell("node with_openapi_generator.js", tools))
    check_hard_cases(shell("node hard_cases.js", tools), guarded)


def test_go(shell, folder, guarded):
    tools = run_openapi_generator(shell, "go")
    offline = {"GO111MODULE": "off", "GOPATH": f"{folder.parents[1]}:{DEBIAN_GO_PACKAGES}"}
    check_main_job(shell("go run with_openapi_generator.go", tools, **offline))
    check_hard_cases(shell("go run hard_cases.go", tools, **offline), guarded)


def class_path(tools, *debian_jars):
    """The generator's own jar has Jackson and Apache's client, in the versions that it expects."""
    (generator,) = tools.parent.glob("lib/*/site-packages/*/openapi-generator.jar")
    jars = [f"{DEBIAN_JARS}/{name}.jar" for name in ("geronimo-annotation-1.3-spec", *debian_jars)]
    return {"CLASSPATH": ":".join(["classes", str(generator), *jars])}


def test_java_native(shell, guarded):
    tools = run_openapi_generator(shell, "java")
    jars = class_path(tools, "httpmime")
    shell(f"{JAVAC} $(find {JAVA_SOURCE} -name '*.java') *.java native/*.java", tools, **jars)
    check_main_job(shell("java WithOpenapiGenerator", tools, **jars))
    check_hard_cases(shell("java HardCases", tools, **jars), guarded)


def test_java_default_library(shell, guarded):
    tools = run_openapi_generator(shell, "java", "-o wagwalsh -p openApiNullable=false")
    package = f"{JAVA_SOURCE}/org/openapitools/client"
    shell(f"sed -E -i -f okhttp/for-debian.sed {package}/ApiClient.java {package}/JSON.java", tools)
    jars = class_path(tools, "gson", "okhttp", "okio")
    shell(f"{JAVAC} $(find {package} -name '*.java') HardCases.java okhttp/*.java", tools, **jars)
    check_hard_cases(shell("java HardCases", tools, **jars), guarded)
