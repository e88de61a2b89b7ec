"""A short run of `python -m benchmarks.soak`."""

from contextlib import closing

import pytest

from benchmarks.soak.audit import audit
from benchmarks.soak.run import soak
from benchmarks.soak.site import Site
from benchmarks.soak.users import User


@pytest.mark.integration
def test_a_few_kills_lose_nothing_and_the_audit_would_notice(tmp_path):
    with closing(Site(tmp_path)) as site:
        ledger = soak(site, n_kills=6, seed=0)
        assert ledger.faults == []

        user = User(site, ledger, "latecomer", seed=0)
        lost, cut, *_ = ledger.find("datasets", "kept")
        user.call("DELETE", lost.path)
        unknown = site.replicas[0].upload("a,b\n1,x\n2,y\n")
        [file] = site.worker.data_dir.glob(f"files/datasets/{cut.id}*")
        file.rename(file.with_name("orphan"))
        audit(site, ledger, [user], seconds=0)
    assert {
        f"Lost: {lost.id}",
        f"Made twice, or though refused: {unknown['id']}",
        f"Missing file: datasets/{file.name}",
        "Orphaned file: datasets/orphan",
    } <= set(ledger.faults)
