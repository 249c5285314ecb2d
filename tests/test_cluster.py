"""Resamples and simulations on a Dask cluster on this machine's loopback."""

import os
import signal

import pytest
from references import run_case

from predimp_core import simulate
from predimp_core.resampling.cluster import Cluster

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")


def test_a_cluster_gives_the_same_numbers_even_if_a_worker_is_lost():
    local = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_port=0,
    )
    with local, Cluster(local.scheduler_address) as cluster:
        killed = []

        def kill_a_worker(share):
            if share > 0.3 and not killed:
                killed.append(share)
                os.kill(local.workers[0].pid, getattr(signal, "SIGKILL", signal.SIGTERM))

        found = run_case("pima", resamples=6000, executor=cluster, progress=kill_a_worker)
        simulated = simulate("A", n=100, datasets=3000, executor=cluster)
    assert killed[0] < 1
    assert found.to_dict() == run_case("pima", resamples=6000).to_dict()
    assert simulated.to_dict() == simulate("A", n=100, datasets=3000).to_dict()
