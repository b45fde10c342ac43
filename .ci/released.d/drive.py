"""Sets the release against today's binary: `drive.py PART RELEASED_TREE RELEASED_BINARY TODAYS_BINARY`.

The released .proto files must be on the Python path.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import grpc
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.json_format import MessageToDict
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

jobs, jobs_grpc = grpc.protos_and_services("plygrid/v1/jobs.proto")
files, files_grpc = grpc.protos_and_services("plygrid/v1/files.proto")

SECONDS = 120
POSITION = "W:W26,30,34-37,39,41-50:B1-7,9-12,14-16,19,23,24"
SEARCH = ("solve", POSITION, "--exact", "--eval=placement")
KEPT = (*SEARCH, "--depth=11", "--name=Café")
VARIABLES = {name: value for name, value in os.environ.items() if not name.startswith("PLYGRID_")}
VARIABLES |= {"PLYGRID_TABLE": "32MiB", "PLYGRID_TABLES": "tables"}


class Plygrid:
    """A binary, and the coordinator that it was last pointed at."""

    def __init__(self, binary: Path) -> None:
        self.binary, self.url = binary, ""
        self.version = subprocess.check_output([binary, "--version"], text=True).split()[1]

    def offline(self, *arguments: str) -> Any:
        command = [str(self.binary), "--json", *arguments]
        return json.loads(subprocess.check_output(command, env=VARIABLES, timeout=SECONDS))

    def ask(self, *arguments: str) -> Any:
        return self.offline(*arguments, f"--cluster={self.url}")

    def score(self, depth: int) -> int:
        return int(self.offline(*SEARCH, f"--depth={depth}", "--sequential")["score"])

    @contextmanager
    def running(self, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        """A server, which logs to ROLE.log."""
        command = [str(self.binary), "--json", *arguments]
        with (
            open(f"{arguments[0]}.log", "w") as log,
            subprocess.Popen(command, env=VARIABLES, stdout=subprocess.PIPE, stderr=log) as process,
        ):
            try:
                yield process
                process.terminate()
                process.wait(SECONDS)
            finally:
                process.kill()

    @contextmanager
    def coordinator(self) -> Iterator[Any]:
        """A coordinator on the folder `coordinator`, and a gRPC channel to it."""
        with self.running("coordinator", "--listen=127.0.0.1:0", "--data=coordinator") as process:
            assert process.stdout
            said = process.stdout.readline()
            assert said, "the coordinator did not start"
            self.url = json.loads(said)["url"]
            with grpc.insecure_channel(self.url.removeprefix("http://")) as channel:
                yield channel

    @contextmanager
    def worker(self, url: str) -> Iterator[subprocess.Popen[bytes]]:
        with self.running("worker", f"--coordinator={url}", "--threads=1", "--data=worker") as process:
            yield process


def eventually(what: str, look: Callable[[], object]) -> None:
    deadline = time.monotonic() + SECONDS
    while not look():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def expect_kept(old: Any, new: Any, place: str) -> None:
    """Demands the same JSON, but for added fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            assert key in new, f"{place}.{key} is gone"
            expect_kept(old[key], new[key], f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, item in enumerate(old):
            expect_kept(item, new[index], f"{place}[{index}]")
    else:
        assert old == new, f"{place} was {old!r:.300}, and is {new!r:.300}"


def history(plygrid: Plygrid, channel: Any, unfinished: list[str]) -> dict[str, Any]:
    """All that a coordinator tells of its files and its ended jobs."""
    listed = [job for job in plygrid.ask("job", "list")["jobs"] if job["job"] not in unfinished]
    ids, get = [job["job"] for job in listed], jobs_grpc.JobsStub(channel).Get
    return {
        "list": listed,
        "show": [plygrid.ask("job", "show", job) for job in ids],
        "Get": [MessageToDict(get(jobs.JobId(id=job), timeout=SECONDS)) for job in ids],
        "tables": plygrid.ask("tables", "list"),
    }


def write_ended_jobs(released: Plygrid, tree: Path) -> None:
    rules = (tree / "examples/gdl/smuggler.pl").read_text()
    Path("large.pl").write_text(rules + "".join(f"% This is line {line} of a long note.\n" for line in range(19_000)))
    released.ask(*KEPT, "--key=kept")
    released.ask("solve", "domineering:4x4", "--all-moves")
    released.ask("value", "domineering:3x3")
    for key in ("rules", "same rules"):
        released.ask("solve", "gdl:large.pl", f"--key={key}")
    released.ask("tables", "build", "--pieces=2")
    released.ask("job", "cancel", released.ask(*SEARCH, "--detach")["job"])


def data(released: Plygrid, today: Plygrid, tree: Path) -> None:
    """Today's binary opens the folders and the export that the release wrote, and goes on with its jobs."""
    with released.coordinator() as channel:
        with released.worker(released.url):
            write_ended_jobs(released, tree)
            # With no limit, it cannot end before the worker has left.
            begun = released.ask(*SEARCH, "--moves=34-29", "--detach")["job"]
            eventually("a first depth", lambda: released.ask("job", "show", begun)["depth"])
        eventually("a checkpoint", Path(f"coordinator/checkpoint-{begun}").exists)
        waiting = released.ask(*SEARCH, "--depth=9", "--key=waiting", "--detach")["job"]
        before = history(released, channel, [begun, waiting])
        first = released.ask(*KEPT, "--key=kept")

    for folder in ("coordinator", "worker"):
        # Opening a database changes it, so each binary counts a copy.
        old, new = (
            plygrid.offline("store", "stats", f"--data={shutil.copytree(folder, f'{folder}-{copy}')}")
            for copy, plygrid in enumerate((released, today))
        )
        assert old["entries"] > 0, f"the release stored nothing in {folder}"
        expect_kept({key: old[key] for key in ("entries", "deepest", "jobs")}, new, folder)
        assert len(new["damaged"]) <= len(old["damaged"]), new
    exported = released.offline("store", "export", "export", "--data=coordinator-0")["entries"]
    assert today.offline("store", "import", "export", "--data=imported")["entries"] == exported
    assert today.offline("store", "stats", "--data=imported")["entries"] == exported

    with today.coordinator() as channel:
        expect_kept(before, history(today, channel, [begun, waiting]), "history")
        assert today.ask(*KEPT, "--key=kept", "--detach")["job"] == first["job"]
        assert today.ask(*SEARCH, "--depth=9", "--key=waiting", "--detach")["job"] == waiting
        eventually("the checkpoint's depth, with no worker", lambda: today.ask("job", "show", begun)["depth"])
        depth = today.ask("job", "show", begun)["depth"]
        with today.worker(today.url):
            eventually("the next depth", lambda: today.ask("job", "show", begun)["depth"] > depth)
            resumed = today.ask("job", "cancel", begun)
            wanted = today.offline(*SEARCH, "--moves=34-29", f"--depth={resumed['depth']}", "--sequential")
            assert resumed["score"] == wanted["score"], (resumed, wanted)
            assert today.ask("job", "wait", waiting)["score"] == released.score(9)
            again = today.ask(*KEPT)
    assert int(again["job"]) > int(waiting) and again["score"] == first["score"], again
    # Hits show that the keys, as well as the files, still mean the same.
    assert 4 * again["nodes"] < first["nodes"], (again, first)

    # The first start may have converted the folder.
    with today.coordinator() as channel:
        expect_kept(before, history(today, channel, [begun, waiting, again["job"]]), "history after a restart")
        assert today.ask(*KEPT, "--key=kept", "--detach")["job"] == first["job"]


def first_data(released: Plygrid, today: Plygrid, tree: Path) -> None:
    """Today's binary finds in the first release's folder and export all that the last release does."""
    golden = tree / "tests/golden"

    def contents(plygrid: Plygrid, copy: str) -> dict[str, Any]:
        shutil.rmtree("coordinator", ignore_errors=True)
        shutil.copytree(golden / "coordinator-1", "coordinator")
        with plygrid.coordinator() as channel:
            eventually("the checkpoint's depth", lambda: plygrid.ask("job", "show", "2")["depth"])
            ended = history(plygrid, channel, ["2"])
        stats = plygrid.offline("store", "stats", "--data=coordinator")
        imported = plygrid.offline("store", "import", str(golden / "export-1"), f"--data={copy}")["entries"]
        assert ended["list"] and stats["entries"] and imported and not stats["damaged"], stats
        return {"ended": ended, "entries": stats["entries"], "jobs": stats["jobs"], "imported": imported}

    expect_kept(contents(released, "old"), contents(today, "new"), "the first release's data")


def outline(file: Any, pool: Any) -> dict[str, Any]:
    """What the wire depends on in each message, enum and service of a released file, as `pool` has them."""

    def field(it: Any) -> tuple[object, ...]:
        kind, oneof = it.message_type or it.enum_type, it.containing_oneof
        # An optional field is alone in a oneof, of which the wire knows nothing.
        is_shared = oneof is not None and len(oneof.fields) > 1
        return it.number, it.type, kind and kind.full_name, it.is_repeated, oneof.name if is_shared else None

    def method(it: Any) -> tuple[object, ...]:
        return it.input_type.full_name, it.output_type.full_name, it.client_streaming, it.server_streaming

    found: dict[str, Any] = {}
    for name, message in file.message_types_by_name.items():
        found[name] = {it.name: field(it) for it in pool.FindMessageTypeByName(message.full_name).fields}
    for name, enum in file.enum_types_by_name.items():
        found[name] = {it.name: it.number for it in pool.FindEnumTypeByName(enum.full_name).values}
    for name, service in file.services_by_name.items():
        found[name] = {it.name: method(it) for it in pool.FindServiceByName(service.full_name).methods}
    return found


def refusal(call: Callable[..., object], request: object) -> Any:
    try:
        call(request, timeout=SECONDS)
    except grpc.RpcError as error:
        return error.code()
    return None


def clients(released: Plygrid, today: Plygrid, tree: Path) -> None:
    """Clients made from the released .proto files, and the released command line, use today's cluster."""
    with today.coordinator() as channel, today.worker(today.url):
        served = DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        for file in (jobs.DESCRIPTOR, files.DESCRIPTOR):
            expect_kept(outline(file, file.pool), outline(file, served), file.name)

        stub, score = jobs_grpc.JobsStub(channel), released.score(9)
        spec = jobs.JobSpec(position=POSITION, exact=True, eval="placement", depth=9, key="once")
        first = stub.Submit(spec, timeout=SECONDS).id
        *_, ended = stub.Watch(jobs.JobId(id=first), timeout=SECONDS)
        assert (ended.state, ended.evaluation.depth, ended.evaluation.score) == (jobs.JOB_STATE_DONE, 9, score), ended
        assert stub.Get(jobs.JobId(id=first), timeout=SECONDS).evaluation == ended.evaluation
        assert stub.Submit(spec, timeout=SECONDS).id == first
        endless = stub.Submit(jobs.JobSpec(position="draughts:start"), timeout=SECONDS).id
        assert stub.Cancel(jobs.JobId(id=endless), timeout=SECONDS).state == jobs.JOB_STATE_CANCELLED
        for before, wanted in (("", endless), (endless, first)):
            page = stub.List(jobs.ListRequest(limit=1, before=before), timeout=SECONDS)
            assert [job.id for job in page.jobs] == [wanted], page
        status = stub.Status(jobs.StatusRequest(), timeout=SECONDS)
        assert (status.version, len(status.workers), status.totals.jobs_done) == (today.version, 1, 1), status
        assert refusal(stub.Submit, jobs.JobSpec(position="W:W51:B1")) == grpc.StatusCode.INVALID_ARGUMENT
        assert refusal(stub.Get, jobs.JobId(id="999")) == grpc.StatusCode.NOT_FOUND

        shelf, name = files_grpc.FilesStub(channel), "endgame-0m1k-0m1k"
        table = (tree / f"shared/draughts/tables/tests/golden/{name}.plyg").read_bytes()
        shelf.Put(iter([files.FilePart(name=name, data=table)]), timeout=SECONDS)
        # The changelog has this break: a client's file no longer becomes the cluster's own.
        assert not shelf.List(files.FileListRequest(), timeout=SECONDS).files

        released.url = today.url
        assert released.ask(*SEARCH, "--depth=9")["score"] == score
        rules = f"gdl:{tree}/examples/gdl/smuggler.pl"
        for command in (("solve", "domineering:4x4"), ("solve", rules), ("value", "domineering:3x3")):
            got, alone = released.ask(*command), released.offline(*command, "--sequential")
            answers = {key: alone[key] for key in ("outcome", "goals", "value") if key in alone}
            assert answers, alone
            expect_kept(answers, got, " ".join(command))


def main(part: str, tree: Path, released: Path, today: Path) -> None:
    checks = {"data": data, "first-data": first_data, "clients": clients}
    check = checks.get(part) or sys.exit(f"there is no part {part!r}")
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            check(Plygrid(released), Plygrid(today), tree)
        except Exception:
            for log in Path().glob("*.log"):
                print(f"{log}:\n{log.read_text()[-3000:]}", file=sys.stderr)
            raise


if __name__ == "__main__":
    main(sys.argv[1], *(Path(path).resolve() for path in sys.argv[2:]))
