"""One core, two cores and a Dask cluster of separate processes all give the same results."""

import socket

import pytest
from distributed import LocalCluster
from support import CASES, ROOT, SYNTHETIC, bonebook, results
from toy import toy_book

pytestmark = pytest.mark.xdist_group("cluster")
WORK = {
    "model variants": ["diabetes/benchmark", "-p", "variants", "[ET_50, MLP_16, XGB_depth3]"],
    "networks and Cox models": [
        "dubbo/hip_network",
        "-p",
        "data",
        CASES / "reversed_effect.csv",
        "-p",
        "hidden_sizes",
        "2",
        "-p",
        "epochs",
        "30",
    ],
    "radiomic splits": [
        "radiomics/models",
        "-f",
        SYNTHETIC / "radiomics/sample.yml",
        "-p",
        "repeats",
        "2",
    ],
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    theirs = {"BONEBOOK_CACHE": str(tmp_path_factory.mktemp("workers"))}
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, env=theirs, **options) as cluster:
        yield cluster


@pytest.mark.parametrize("work", WORK)
def test_results_do_not_depend_on_where_they_are_computed(work, cluster, tmp_path, monkeypatch):
    def files(name, *options):
        monkeypatch.setenv("BONEBOOK_CACHE", str(tmp_path / name))
        bonebook("run", *WORK[work], "--quick", *options, "--out", out := tmp_path / name / "out")
        tables = {path.name: path.read_text() for path in out.glob("*/*/tables/*")}
        return tables, results(out, WORK[work][0])["results"]

    alone, before = files("alone", "--jobs", "1"), cluster.scheduler.n_tasks
    assert all(alone)
    assert files("cluster", "--scheduler", cluster.scheduler_address) == alone
    assert cluster.scheduler.n_tasks >= before + 3
    assert work != "model variants" or files("cores", "--jobs", "2") == alone


def test_the_runs_of_a_sweep_go_to_the_cluster_whole(cluster, tmp_path):
    before, out = cluster.scheduler.n_tasks, tmp_path / "out"
    words = ["part/first", "--vary", "n", "4,13", "--scheduler", cluster.scheduler_address]
    log = bonebook("sweep", *words, "--out", out, cwd=toy_book(tmp_path / "toy"), status=1)
    assert "unlucky" in log and results(out, "part/first-1")["n"] == 4
    assert cluster.scheduler.n_tasks >= before + 2


def test_an_unreachable_scheduler_is_refused():
    with socket.socket() as ours:  # bound, so nobody else's, but not listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        log = bonebook("run", "kfrs", "--scheduler", address, cwd=ROOT, status=2)
    assert "No Dask scheduler answers" in log
