"""A cluster, and the jobs on it."""

import json
import os
import secrets
import shutil
import subprocess
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import timedelta
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

from . import _games, _lab
from ._command import BadInput, Error, Operand, Option, _spell, failure, run, start, stop
from ._result import Result

_SECONDS_TO_START = 60


class Job:
    """A job that has been submitted to a cluster."""

    def __init__(self, id: str, access: dict[str, Option]) -> None:
        self.id, self._access = id, access

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def _ask(self, action: str) -> Result:
        return Result(run(f"job {action}", self._access, self.id))

    def show(self) -> Result:
        """The job as it stands."""
        return self._ask("show")

    def cancel(self) -> Result:
        """Ends the job, which keeps its last finished depth."""
        return self._ask("cancel")

    def wait(self) -> Result:
        """The job once it has ended. Ctrl-C cancels it."""
        try:
            return self._ask("wait")
        except KeyboardInterrupt:
            self.cancel()
            raise

    def watch(self, seconds: float = 0.5) -> Iterator[Result]:
        """The job as it stands every so many seconds, and last as it has ended. Ctrl-C cancels it."""
        try:
            while (state := self.show()).state in ("queued", "running"):
                yield state
                time.sleep(seconds)
        except KeyboardInterrupt:
            self.cancel()
            raise
        yield state


class _Processes:
    """The coordinator and the workers that a cluster has started, with their logs in a folder."""

    def __init__(self, owned: ExitStack) -> None:
        self.folder = Path(mkdtemp(prefix="plygrid-"))
        owned.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self._owned = owned
        self._numbers = count(1)
        self.running: dict[str, subprocess.Popen[str]] = {}
        self.worker_options: dict[str, Option] = {}

    def launch(self, name: str, command: str, options: dict[str, Option]) -> "subprocess.Popen[str]":
        with open(self.folder / name, "w", encoding="utf-8") as log:
            self.running[name] = start(command, options, log=log)
        self._owned.callback(stop, self.running[name])
        return self.running[name]

    def fault(self, name: str) -> Error:
        return failure(self.running[name].wait(), (self.folder / name).read_text(encoding="utf-8"))

    def scale(self, wanted: int) -> tuple[set[str], set[str]]:
        """Starts or stops workers. Returns the names of those that run, and of those that no longer do."""
        started = [name for name in self.running if name != "coordinator"]
        kept = [name for name in started if self.running[name].poll() is None][:wanted]
        gone = set(started) - set(kept)
        for name in gone:
            stop(self.running.pop(name))
        while len(kept) < wanted:
            kept.append(f"worker-{next(self._numbers)}")
            self.launch(kept[-1], "worker", {**self.worker_options, "name": kept[-1]})
        return set(kept), gone


def _release(owned: ExitStack, owner: int) -> None:
    """A forked child has a copy of each cluster, but the processes and the folder stay its parent's."""
    if os.getpid() == owner:
        owned.close()


class Cluster:
    """The running cluster at `url`, or else a new one on loopback, whose processes end with the `with` block.

    A new one has `workers` processes of `threads` threads. `table` is the memory for each one's store.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        workers: int = 2,
        threads: int = 1,
        table: str | None = None,
        latency: Option = None,
        token_file: str | Path | None = None,
        tls_ca: str | Path | None = None,
    ) -> None:
        self._owned = ExitStack()
        self._close = weakref.finalize(self, _release, self._owned, os.getpid())
        self._access: dict[str, Option] = {"cluster": url, "token_file": token_file, "tls_ca": tls_ca}
        #: Where the coordinator serves gRPC, and for a new cluster its dashboard.
        self.url, self.dashboard = url, None
        self._processes: _Processes | None = None
        if url and latency is not None:
            raise BadInput("to change a running cluster's latency, set its `latency` attribute")
        try:
            if url:
                self.status()
            else:
                self._start(workers, {"threads": threads, "table": table}, {"latency": latency, "table": table})
        except BaseException:
            self.close()
            raise

    def _start(self, workers: int, each: dict[str, Option], coordinator: dict[str, Option]) -> None:
        self._processes = processes = _Processes(self._owned)
        folder = processes.folder
        if self._access["token_file"] or os.environ.keys() & {"PLYGRID_TOKEN", "PLYGRID_TOKEN_FILE"}:
            worker_token = folder / "worker-token"
            worker_token.write_text(secrets.token_hex(24), encoding="utf-8")
            coordinator |= {"token_file": self._access["token_file"], "worker_token_file": worker_token}
            each |= {"token_file": worker_token}
        port = "127.0.0.1:0"
        coordinator |= {"listen": port, "http": port, "data": folder / "data"}
        output = processes.launch("coordinator", "coordinator", coordinator).stdout
        if not (output and (line := output.readline())):
            raise processes.fault("coordinator")
        addresses = json.loads(line)
        self._access["cluster"] = self.url = addresses["url"]
        self.dashboard = addresses["http"]
        processes.worker_options = {**each, "coordinator": self.url}
        self.scale(workers)

    def scale(self, workers: int) -> None:
        """Starts or stops workers until it has this many of its own, also during a job. The newest stop first."""
        access = self._with_access({})
        if not (processes := self._processes):
            raise BadInput("only a cluster that Python started can be scaled; scale this one with its own engine")
        if workers < 0:
            raise BadInput(f"a cluster cannot have {workers} workers")
        kept, gone = processes.scale(workers)
        deadline = time.monotonic() + _SECONDS_TO_START
        while {worker["id"] for worker in run("status", access)["workers"]} & (kept | gone) != kept:
            if ended := [name for name, process in processes.running.items() if process.poll() is not None]:
                raise processes.fault(ended[0])
            if time.monotonic() > deadline:
                raise Error(f"the workers did not all join or leave within {_SECONDS_TO_START} s")
            time.sleep(0.02)

    @property
    def latency(self) -> timedelta:
        """The delay added to each hop. Setting it, to text such as "1ms" or to a `timedelta`, reaches running jobs."""
        return timedelta(microseconds=self.status()["latency_us"])

    @latency.setter
    def latency(self, delay: str | timedelta) -> None:
        run("latency", self._with_access({}), _spell(delay))

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process uses the same cluster, and owns none of it."""
        return {"url": self.url, "dashboard": self.dashboard, "_access": self._with_access({}), "_processes": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._close = weakref.finalize(self, _release, ExitStack(), os.getpid())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the processes that it started, and deletes their data."""
        self._close()

    def _with_access(self, options: dict[str, Option]) -> dict[str, Any]:
        if not self._close.alive:
            raise Error("the cluster has been closed")
        return {**options, **self._access}

    def status(self) -> dict[str, Any]:
        """Its workers and its queue."""
        return run("status", self._with_access({}))

    def submit(self, position: str, /, **options: Option) -> Job:
        """Starts what `solve` would, and returns at once."""
        return Job(self.solve(position, **options, detach=True).job, self._access)

    def solve(self, position: str, /, **options: Option) -> Result:
        """`plygrid.solve` on this cluster."""
        return _games.solve(position, **self._with_access(options))

    def value(self, position: str, /, **options: Option) -> Result:
        """`plygrid.value` on this cluster."""
        return _games.value(position, **self._with_access(options))

    def solve_batch(self, positions: _games.Positions, /, **options: Option) -> list[Result]:
        """`plygrid.solve_batch` on this cluster."""
        return _games.solve_batch(positions, **self._with_access(options))

    def value_batch(self, positions: _games.Positions, /, **options: Option) -> list[Result]:
        """`plygrid.value_batch` on this cluster."""
        return _games.value_batch(positions, **self._with_access(options))

    def compare(self, first: str, second: str, /, **options: Option) -> Result:
        """`plygrid.compare` on this cluster."""
        return _games.compare(first, second, **self._with_access(options))

    def table(self, game: str, /, **options: Option) -> Result:
        """`plygrid.table` on this cluster."""
        return _games.table(game, **self._with_access(options))

    def check(self, problems: Operand, /, **options: Option) -> Result:
        """`plygrid.check` on this cluster."""
        return _games.check(problems, **self._with_access(options))

    def analyze(self, file: Operand, /, **options: Option) -> Result:
        """`plygrid.analyze` on this cluster."""
        return _games.analyze(file, **self._with_access(options))

    def speedup(self, **options: Option) -> _lab.Sweep:
        """`plygrid.speedup` on this cluster's workers, by the wall clock."""
        return _lab.speedup(**self._with_access(options))
