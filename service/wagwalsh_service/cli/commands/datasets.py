"""`wagwalsh datasets`"""

from typing import Annotated, Literal

from typer import Argument, Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Json, local_time
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.files import STANDARD_STREAM, Destination, Output
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.groups import Paging, delete_each, new_group
from wagwalsh_service.cli.reading import Reading, upload_table
from wagwalsh_service.cli.reports import print_dataset

DatasetId = Annotated[str, Argument(metavar="DATASET", help="A dataset's id.")]
Changes = Annotated[Json, Flags({"kinds": OPTIONS["reading"]["kinds"]})]


def list_datasets(api: Api, paging: Paging) -> None:
    """List the datasets, newest first."""

    def row(dataset: Json) -> Json:
        return {
            "Id": dataset["id"],
            "Uploaded": local_time(dataset["created_at"]),
            "Rows": f"{dataset['n_rows']:,}",
            "Columns": f"{dataset['n_columns']:,}",
            "File": dataset["name"],
        }

    paging.show(api, "datasets", noun="datasets", row=row)


def show(api: Api, dataset: DatasetId) -> None:
    """Say how a dataset was read, and what its columns hold."""
    api.show(api.get("datasets", dataset), print_dataset)


def upload_dataset(
    api: Api,
    file: Annotated[str, Argument(metavar="FILE", help="A table, or - for standard input.")],
    reading: Reading,
) -> None:
    """Upload a table, and say how it was read."""
    api.show(upload_table(api, file, reading), print_dataset)


def update(api: Api, dataset: DatasetId, changes: Changes) -> None:
    """Correct the kinds of some columns."""
    if not changes:
        raise Failure("Say what to change, as in --kind floor=categorical.")
    api.show(api.send("PATCH", "datasets", dataset, **changes), print_dataset)


def sample(
    api: Api,
    name: Annotated[Literal["wine", "breast_cancer", "iris"], Argument(help="The table.")],
    output: Output = STANDARD_STREAM,
) -> None:
    """Save a sample table as CSV. Its labels are in the column 'target'."""
    destination = Destination(api, output, is_text=True)
    destination.deliver("samples", name)


def delete(
    api: Api,
    datasets: Annotated[list[str], Argument(help="Their ids.")],
    with_jobs: Annotated[
        bool, Option("--with-jobs", help="Also delete the jobs that read them, with scored files.")
    ] = False,
) -> None:
    """Delete datasets. Their models stay, and lose the identifiers in their held-out files."""
    delete_each(api, "datasets", datasets, with_jobs=with_jobs)


app = new_group(
    "Upload, inspect and delete tables.",
    list=list_datasets,
    show=show,
    upload=upload_dataset,
    update=update,
    sample=sample,
    delete=delete,
)
