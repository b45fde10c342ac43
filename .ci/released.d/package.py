"""Writes one Cargo package around the released tree: `package.py source|binary TREE FOLDER`, in today's root.

source   its command line, examples and integration tests, on today's crates
binary   its command line, on its own crates

Building the tree itself in today's target folder would overwrite today's crates, which have the same names and
relative paths. From another package they are told apart, and third-party crates are still shared.
"""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

Table = dict[str, Any]


def packages(root: Path) -> dict[str, Table]:
    command = ["cargo", "metadata", "--no-deps", "--format-version=1", f"--manifest-path={root / 'Cargo.toml'}"]
    return {package["name"]: package for package in json.loads(subprocess.check_output(command))["packages"]}


def dependencies(released: dict[str, Table], crates: dict[str, Table]) -> Table:
    """All that any released package uses, with the workspace's own taken from `crates`."""
    merged: Table = {}
    for used in (used for package in released.values() for used in package["dependencies"] if used["kind"] != "build"):
        name = used["name"]
        if name not in released:
            source = {"version": used["req"]}
        elif name in crates:
            source = {"path": str(Path(crates[name]["manifest_path"]).parent)}
        else:
            sys.exit(f"the released crate {name} is gone")
        entry = merged.setdefault(name, source | {"default-features": False, "features": []})
        entry["default-features"] |= used["uses_default_features"]
        entry["features"] = sorted({*entry["features"], *used["features"]})
    return merged


def targets(released: dict[str, Table], kind: str) -> list[Table]:
    return [
        {"name": f"{name}-{target['name']}", "path": target["src_path"]}
        for name, package in released.items()
        for target in package["targets"]
        if target["kind"] == [kind]
    ]


def toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def main(mode: str, tree: Path, folder: Path) -> None:
    released, today = packages(tree), Path.cwd()
    root = released["plygrid"]
    (command_line,) = targets({"plygrid": root}, "bin")
    # Third-party crates are shared only if they are compiled with today's settings.
    profile = tomllib.loads((today / "Cargo.toml").read_text())["profile"]["dev"]
    overrides = {name: own for name, own in profile.get("package", {}).items() if not name.startswith("plygrid")}
    manifest: Table = {
        "package": {"name": "plygrid-released", "version": root["version"], "edition": root["edition"]},
        "workspace": {},
        "profile": {"dev": profile | {"package": overrides, "incremental": False}},
    }
    if mode == "source":
        manifest["dependencies"] = dependencies(released, packages(today))
        manifest["bin"] = [command_line | {"name": "plygrid"}]
        manifest |= {kind: targets(released, kind) for kind in ("example", "test")}
    else:
        manifest["dependencies"] = dependencies(released, released)
        manifest["bin"] = [command_line | {"name": "plygrid-released"}]
        # It does little searching, so compile time counts for more than speed.
        own_crates = ["plygrid-released", *(released.keys() - {"plygrid"})]
        overrides |= {name: {"opt-level": 0, "debug": False} for name in own_crates}
    folder.mkdir(exist_ok=True)
    (folder / "Cargo.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in manifest.items()))
    shutil.copy((today if mode == "source" else tree) / "Cargo.lock", folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
