"""A real scheduler and two worker processes on loopback."""

import logging
import os
import signal

import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="session")
def client():
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, **quiet) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def kill_at(client, caplog):
    """Kill the worker that holds the most once the run logs these words. The list that is given back gets its id."""
    killed = []
    words = []

    class Killer(logging.Handler):
        def emit(self, record):
            if not killed and any(each in record.getMessage() for each in words):
                held = client.has_what()
                killed.append(client.run(os.getpid)[max(held, key=lambda worker: len(held[worker]))])
                os.kill(killed[0], signal.SIGKILL)

    def kill_at(text):
        words.append(text)
        return killed

    caplog.set_level(logging.INFO, "verifuse")
    logging.getLogger("verifuse").addHandler(killer := Killer())
    yield kill_at
    logging.getLogger("verifuse").removeHandler(killer)
    client.wait_for_workers(2)
