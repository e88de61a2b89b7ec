"""`wagwalsh datasets`"""

from typing import Annotated, Literal

from typer import Argument, Option

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import local_time
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.files import STANDARD_STREAM, Destination, Output, Reading, source
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.groups import Paging, delete_each, new_group
from wagwalsh_service.cli.reports import print_dataset
from wagwalsh_service.cli.server import Server

DatasetId = Annotated[str, Argument(metavar="DATASET", help="A dataset's id.")]
Changes = Annotated[Json, Flags({"kinds": OPTIONS["reading"]["kinds"]})]


def list_datasets(server: Server, paging: Paging) -> None:
    """List the datasets, newest first."""

    def row(dataset: Json) -> Json:
        return {
            "Id": dataset["id"],
            "Uploaded": local_time(dataset["created_at"]),
            "Rows": f"{dataset['n_rows']:,}",
            "Columns": f"{dataset['n_columns']:,}",
            "File": dataset["name"],
        }

    paging.show(server, "datasets", noun="datasets", row=row)


def show(server: Server, dataset: DatasetId) -> None:
    """Say how a dataset was read, and what its columns hold."""
    server.show(server.api.get("datasets", dataset), print_dataset)


def upload_dataset(
    server: Server,
    file: Annotated[str, Argument(metavar="FILE", help="A table, or - for standard input.")],
    reading: Reading,
) -> None:
    """Upload a table, and say how it was read."""
    server.show(server.work.upload("datasets", source(file), reading), print_dataset)


def update(server: Server, dataset: DatasetId, changes: Changes) -> None:
    """Correct the kinds of some columns."""
    if not changes:
        raise Failure("Say what to change, as in --kind floor=categorical.")
    server.show(server.api.send("PATCH", "datasets", dataset, **changes), print_dataset)


def sample(
    server: Server,
    name: Annotated[Literal["wine", "breast_cancer", "iris"], Argument(help="The table.")],
    output: Output = STANDARD_STREAM,
) -> None:
    """Save a sample table as CSV. Its labels are in the column 'target'."""
    destination = Destination(server, output, is_text=True)
    destination.deliver("samples", name)


def delete(
    server: Server,
    datasets: Annotated[list[str], Argument(help="Their ids.")],
    with_jobs: Annotated[
        bool, Option("--with-jobs", help="Also delete the jobs that read them, with scored files.")
    ] = False,
) -> None:
    """Delete datasets. Their models stay, and lose the identifiers in their held-out files."""
    delete_each(server, "datasets", datasets, with_jobs=with_jobs)


app = new_group(
    "Upload, inspect and delete tables.",
    list=list_datasets,
    show=show,
    upload=upload_dataset,
    update=update,
    sample=sample,
    delete=delete,
)
