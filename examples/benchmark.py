#!/usr/bin/env python3
"""Times every command and interface of plygrid as users call them, and prints a Markdown table.

With two binaries, they take turns and the second is compared with the first. It needs only Python 3.11 and Unix.
"""

import argparse
import http.client
import json
import os
import shlex
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

#: A row is repeated until it has taken this long, or has run this often.
SECONDS_PER_ROW = 0.5
MOST_RUNS = 15
HTTP_CLIENTS = 32
PACKAGE = Path(__file__).resolve().parent.parent / "python"
PROBLEM = "W:W31,33,37:B19,26"
EXACT = "draughts:start --exact --eval placement --depth"


@dataclass
class Cost:
    """CPU time and memory are those of the process that is called, and not of any cluster that it calls."""

    seconds: float
    cpu_seconds: float | None = None
    megabytes: float | None = None


class Failure(Exception):
    """A command or a request has failed."""


class Subject:
    """A binary, with a folder and a cluster of its own."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = str(binary.resolve())
        self.folder = folder
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("PLYGRID_")}
        self.variables |= {"PLYGRID_TABLES": "tables", "PLYGRID_BINARY": self.binary, "PYTHONPATH": str(PACKAGE)}
        self.addresses: dict[str, str] = {}

    def spawn(self, words: list[str], stdin: str = "") -> Cost:
        """Runs a program to its end. It can write to `new`, which is deleted first."""
        shutil.rmtree(self.folder / "new", ignore_errors=True)
        (self.folder / "new").mkdir()
        (self.folder / "input").write_text(stdin)
        with open(self.folder / "input") as source, open(self.folder / "log", "w") as log:
            started = time.perf_counter()
            process = subprocess.Popen(
                words, stdin=source, stdout=subprocess.DEVNULL, stderr=log, cwd=self.folder, env=self.variables
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise Failure((self.folder / "log").read_text()[-500:])
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)

    def run(self, command: str, stdin: str = "") -> Cost:
        words = [self.addresses.get("url", "") if word == "URL" else word for word in shlex.split(command)]
        return self.spawn([self.binary, *words], stdin)

    @contextmanager
    def serving(self, command: str) -> Iterator["subprocess.Popen[str]"]:
        words = [self.binary, "--json", *shlex.split(command)]
        with subprocess.Popen(
            words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=self.folder, env=self.variables, text=True
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    def prepare(self, servers: ExitStack) -> None:
        """Makes the inputs, and starts a coordinator with a worker of two threads."""
        heaps = [f"nim:{number % 7},{number // 7 % 11},{number // 77 % 13}\n" for number in range(2000)]
        (self.folder / "heaps.txt").write_text("".join(heaps))
        (self.folder / "boards.txt").write_text("".join(f"clobber:2x{columns}\n" for columns in range(6, 14)))
        self.run("tables build --pieces 4")
        self.run(f"solve {PROBLEM} --proof small.proof")
        self.run("solve clobber:4x5 --proof large.proof")
        self.run(f"solve {EXACT} 15 --data store")
        self.run("oracle build 0.351 --out heaps.oracle")
        coordinator = "coordinator --listen 127.0.0.1:0 --http 127.0.0.1:0 --data data"
        self.addresses = announcement(servers.enter_context(self.serving(coordinator)))
        servers.enter_context(self.serving(f"worker --threads 2 --coordinator {self.addresses['url']}"))
        self.run("solve nim:1 --cluster URL")


def announcement(server: "subprocess.Popen[str]") -> dict[str, str]:
    line = server.stdout.readline() if server.stdout else ""
    if not line:
        raise Failure("a server did not start")
    return dict(json.loads(line))


@dataclass
class Row:
    label: str
    measure: Callable[[Subject], Cost]


def command(text: str, note: str = "", stdin: str = "") -> Row:
    return Row(f"`{text}`{note}", lambda subject: subject.run(text, stdin))


def python(code: str) -> Row:
    def measure(subject: Subject) -> Cost:
        program = f"import plygrid\nURL = {subject.addresses['url']!r}\n{code}"
        return subject.spawn([sys.executable, "-B", "-c", program])

    return Row(f"Python: `{code}`", measure)


def over_http(label: str, job: dict[str, Any], count: int = 1, clients: int = 1) -> Row:
    """Version 0.1 ignores `wait`, and so is polled."""

    def client(address: str) -> None:
        connection = http.client.HTTPConnection(address)

        def call(method: str, path: str, body: bytes | None = None) -> Any:
            connection.request(method, f"/api/v1/{path}?wait=30s", body)
            response = connection.getresponse()
            answer = json.load(response)
            if response.status != 200 or answer["state"] == "failed":
                raise Failure(answer["error"])
            return answer

        for _ in range(count // clients):
            state = call("POST", "jobs", json.dumps(job).encode())
            while state["state"] != "done":
                time.sleep(0.001)
                state = call("GET", f"jobs/{state['job']}")
        connection.close()

    def measure(subject: Subject) -> Cost:
        started = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(client, [subject.addresses["http"].removeprefix("http://")] * clients))
        return Cost(time.perf_counter() - started)

    return Row(f"HTTP: {label}", measure)


def start_of(server: str) -> Row:
    def measure(subject: Subject) -> Cost:
        with TemporaryDirectory(dir=subject.folder) as data:
            started = time.perf_counter()
            with subject.serving(f"{server} --data {shlex.quote(data)}") as process:
                announcement(process)
                return Cost(time.perf_counter() - started)

    return Row(f"`{server.split()[0]}`, until it listens", measure)


def game_over_dxp(subject: Subject) -> Cost:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    with subject.serving(f"dxp --listen 127.0.0.1:{address[1]} --settings depth=6") as listener:
        while listener.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(address) == 0:
                    break
            time.sleep(0.01)
        return subject.run(f"dxp --connect 127.0.0.1:{address[1]} --settings depth=6 --games 1")


def rows(problems: Path | None) -> Iterator[Row]:
    yield command("solve nim:1")
    yield command("solve nim:1 --sequential")
    yield command("solve nim:1 --workers 2")
    yield command("solve nim:1 --data new")
    yield command("solve draughts:start --depth 8")
    yield command(f"solve {EXACT} 17")
    yield command("solve draughts:start --depth 10 --lines 3")
    yield command("solve clobber:4x6")
    yield command("solve clobber:4x5 --proof new/proof")
    yield command("solve --batch heaps.txt", ", 2,000 tiny jobs")
    yield command("solve --batch heaps.txt --sequential")
    yield command("solve --batch heaps.txt --cluster URL", ", over gRPC")
    yield command("solve --batch boards.txt", ", 8 boards of Clobber")
    yield command("solve nim:1 --cluster URL")
    yield command(f"solve {EXACT} 16 --cold --cluster URL")
    yield command("table 'nim:{a},{b}' --for a=1..40,b=1..40")
    yield command("table 'nim:{a},{b}' --for a=1..40,b=1..40 --sequential")
    yield command("table kayles --for n=1..2000")
    yield command("table octal/0.73535 --for n=15..20 --misere")
    yield command("table domineering --rows 2..4 --cols 2..6 --show value")
    yield command(f"check {PROBLEM} --solution 33-29")
    if problems:
        yield Row(f"`check {problems.name}`", lambda subject: subject.run(f"check {shlex.quote(str(problems))}"))
    yield command("value nim:1")
    yield command("value domineering:5x5")
    yield command("value --batch heaps.txt")
    yield command("compare nim:1 nim:2")
    yield command("compare domineering:4x6 domineering:5x5")
    yield command("octal 0.77 --heaps 2000")
    yield command("octal 0.376 --heaps 1M")
    yield command("genus kayles:5")
    yield command("genus kayles:20,21")
    yield command("quotient 0.123")
    yield command("quotient 0.77")
    yield command("oracle build 0.351 --out new/oracle")
    yield command("oracle query heaps.oracle 9,1000000")
    yield command("oracle verify heaps.oracle --counters 50")
    yield command("verify small.proof")
    yield command("verify large.proof")
    yield command("games")
    yield command("moves draughts:start")
    yield command("moves kayles:10000")
    yield command("perft draughts:start --depth 1")
    yield command("perft draughts:start --depth 9")
    yield command("graph nim:2 --out new/tree.svg")
    yield command("graph draughts:start --depth 3 --out new/tree.svg")
    yield command("play nim:1,2", ", and quit", "quit\n")
    yield command("replay game.pdn", ", 2 games")
    yield command("replay games.pdn", ", 10,000 games")
    yield command("analyze game.pdn --depth 2 --out new/analysis.json")
    yield command("analyze game.pdn --nodes 30k --out new/analysis.json")
    yield command("tables build --pieces 2 --tables new")
    yield command("tables build --pieces 4 --tables new")
    yield command("tables check")
    yield command("match --opponent self:depth=2 --settings depth=2 --games 2")
    yield command("match --opponent self:depth=6 --settings depth=6 --games 20")
    yield command("hub", ", and quit", "hub\ninit\nquit\n")
    yield Row("`dxp`, one game at depth 6", game_over_dxp)
    yield command("train --games 200 --out new")
    yield command("lab tree --depth 4 --random 2")
    yield command("lab speedup --mode sim --workers 4 --latency 0us --depth 12 --random 2 --out new")
    yield command("bench")
    yield command("completions bash")
    yield command("store stats --data store/worker-1")
    yield command("status --cluster URL")
    yield command("job show 1 --cluster URL")
    yield command("job list --limit 1000 --cluster URL")
    yield start_of("coordinator --listen 127.0.0.1:0")
    yield start_of("serve --http 127.0.0.1:0")
    yield python("for _ in range(20): plygrid.solve('nim:1')")
    yield python("plygrid.solve_batch(['nim:1'] * 2000)")
    yield python("plygrid.Cluster(URL).solve('clobber:4x5', cold=True)")
    yield over_http("`nim:1`, 100 times from one client", {"position": "nim:1"}, 100)
    yield over_http(f"`nim:1`, 1,600 times from {HTTP_CLIENTS} clients", {"position": "nim:1"}, 1600, HTTP_CLIENTS)
    yield over_http("`clobber:4x5`, cold", {"position": "clobber:4x5", "cold": True})


def measure(row: Row, subjects: list[Subject]) -> list[Cost]:
    """Each subject's run of median time."""
    costs: list[list[Cost]] = [[] for _ in subjects]
    for _ in range(MOST_RUNS):
        for subject, runs in zip(subjects, costs):
            if sum(cost.seconds for cost in runs) < SECONDS_PER_ROW:
                runs.append(row.measure(subject))
    medians = [statistics.median_low(cost.seconds for cost in runs) for runs in costs]
    return [next(cost for cost in runs if cost.seconds == median) for runs, median in zip(costs, medians)]


def figure(number: float | None, factor: float = 1) -> str:
    return "" if number is None else f"{number * factor:,.{int(number * factor < 10)}f}"


def print_line(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", nargs="+", type=Path, help="one binary, or an old one and a new one")
    parser.add_argument("--problems", type=Path, help="also check this PDN file of compositions, which takes minutes")
    parser.add_argument("--only", default="", metavar="TEXT", help="time only the rows that hold this text")
    parser.add_argument("--folder", type=Path, help="where to work, and so whose disk is timed")
    options = parser.parse_args()
    if len(options.binaries) > 2:
        parser.error("name one binary or two")
    failures = 0
    with ExitStack() as stack:
        folders = (Path(stack.enter_context(TemporaryDirectory(dir=options.folder))) for _ in options.binaries)
        subjects = [Subject(binary, folder) for binary, folder in zip(options.binaries, folders)]
        subjects[0].run("match --opponent self:depth=4 --settings depth=4 --games 2 --pdn game.pdn")
        games = (subjects[0].folder / "game.pdn").read_text()
        for subject in subjects:
            (subject.folder / "game.pdn").write_text(games)
            with open(subject.folder / "games.pdn", "w") as file:
                file.writelines(games + "\n" for _ in range(5000))
            subject.prepare(stack)
        is_comparison = len(subjects) == 2
        headings = ["Old ms", "New ms", "Times as fast", "New CPU ms", "Old MB", "New MB"]
        headings = headings if is_comparison else ["ms", "CPU ms", "MB"]
        print_line(["Work", *headings])
        print_line(["---", *["---:"] * len(headings)])
        for row in rows(options.problems and options.problems.resolve()):
            if options.only not in row.label:
                continue
            try:
                costs = measure(row, subjects)
            except Failure as failure:
                failures += 1
                print(f"{row.label} failed: {failure}", file=sys.stderr)
                continue
            cells = [figure(cost.seconds, 1000) for cost in costs]
            cells += [figure(costs[0].seconds / costs[1].seconds)] if is_comparison else []
            cells += [figure(costs[-1].cpu_seconds, 1000), *(figure(cost.megabytes) for cost in costs)]
            print_line([row.label, *cells])
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
