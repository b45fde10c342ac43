import os
import signal
import subprocess
import sys
import threading
import time
from datetime import timedelta

import psutil
import pytest

import plygrid


def interrupt_when(is_due):
    def wait_and_interrupt():
        while not is_due():
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=wait_and_interrupt, daemon=True).start()


def test_a_job_can_be_watched_and_cancelled(cluster):
    job = cluster.submit("draughts:start")
    for state in job.watch(0.05):
        if state.state == "running" and state.depth >= 5:
            job.cancel()
    assert state.state == job.wait().state == "cancelled" and state.depth >= 5


def test_ctrl_c_cancels_the_job_and_leaves_the_cluster(cluster):
    interrupt_when(lambda: cluster.status()["running_jobs"])
    with pytest.raises(KeyboardInterrupt):
        cluster.solve("draughts:start")
    status = cluster.status()
    assert (status["running_jobs"], len(status["workers"])) == (0, 2)


def test_a_running_cluster_outlives_a_connection_to_it(cluster):
    with plygrid.Cluster(cluster.url) as connected:
        assert connected.value("nim:1,2").value == "*3"
    assert len(cluster.status()["workers"]) == 2


def test_a_cluster_is_scaled_and_delayed_during_a_job():
    with plygrid.Cluster(workers=1, latency="100us") as started:
        job = started.submit("draughts:start")
        started.scale(3)
        assert started.latency == timedelta(microseconds=100)
        started.latency = "2ms"
        started.scale(2)
        status = started.status()
        assert sorted(worker["id"] for worker in status["workers"]) == ["worker-1", "worker-2"]
        assert status["latency_us"] == 2000
        assert any((state.latency or {}).get("requested_us") == 2000 for state in job.watch(0.05))
        job.cancel()
        with pytest.raises(plygrid.BadInput, match="with its unit"):
            started.latency = "soon"
        with pytest.raises(plygrid.BadInput, match="its own engine"):
            plygrid.Cluster(started.url).scale(1)


def test_a_sweep_has_its_trials(cluster):
    sweep = cluster.speedup(workers=2, latency="0us", depth=8, random=2, skip_one_worker=True)
    assert sorted(trial["workers"] for trial in sweep.trials) == [0, 0, 2, 2]
    assert sum(trial["nodes"] for trial in sweep.trials if trial["workers"]) == sweep.runs[0]["nodes"]


def test_no_process_outlives_its_context():
    before = set(psutil.Process().children())
    with pytest.raises(ZeroDivisionError), plygrid.Cluster(workers=1, latency="1ms") as started:
        assert len(set(psutil.Process().children()) - before) == 2
        assert started.solve("draughts:start", depth=6).latency["requested_us"] == 1000
        started.submit("draughts:start")
        raise ZeroDivisionError
    with pytest.raises(plygrid.Error, match="closed"):
        started.status()
    for options, cause in [({"latency": "soon"}, "--latency"), ({"threads": -1}, "--threads")]:
        with pytest.raises(plygrid.BadInput, match=cause):
            plygrid.Cluster(**options)
    assert set(psutil.Process().children()) == before


def test_no_process_outlives_a_python_that_is_killed(tmp_path):
    script = """
import concurrent.futures, multiprocessing, os, plygrid
kept = plygrid.Cluster(workers=1)
pool = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
print(pool.submit(os.getpid).result(), flush=True)
plygrid.solve("draughts:start")
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, env=environment) as python:
        forked = psutil.Process(int(python.stdout.readline()))
        while len(children := set(psutil.Process(python.pid).children()) - {forked}) < 3:
            assert python.poll() is None
            time.sleep(0.05)
        python.kill()

    def is_running(child):
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while (left := list(filter(is_running, children))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for child in [*left, forked]:
        child.kill()
    assert not left


def test_a_forked_child_leaves_its_parents_cluster_alone(tmp_path):
    script = """
import glob, os, sys, plygrid
with plygrid.Cluster(workers=1) as cluster:
    if not os.fork():
        assert cluster.value("nim:1,2").value == "*3"
        sys.exit()
    assert os.wait()[1] == 0
    assert glob.glob(os.environ["TMPDIR"] + "/plygrid-*/data") and len(cluster.status()["workers"]) == 1
"""
    subprocess.run([sys.executable, "-c", script], env={**os.environ, "TMPDIR": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


def test_a_new_cluster_with_a_token_gives_its_workers_another(tmp_path):
    token = tmp_path / "token"
    token.write_text("a" * 48)
    with plygrid.Cluster(workers=1, token_file=token) as started:
        assert started.value("nim:1,2").value == "*3"
        with pytest.raises(plygrid.Error, match="token is missing"):
            plygrid.Cluster(started.url)
        with pytest.raises(plygrid.Error, match="worker token is missing or wrong"):
            plygrid._command.run("worker", {"coordinator": started.url, "token_file": token})
