import os

import pytest

import plygrid


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No setting of the user's reaches the command, so no test can find a cluster that it did not start."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PLYGRID_") and name != "PLYGRID_BINARY"]:
            patch.delenv(name)
        patch.setenv("PLYGRID_TABLES", str(tmp_path_factory.mktemp("tables")))
        patch.setenv("PLYGRID_TABLE", "32MiB")
        yield


@pytest.fixture(scope="session")
def cluster(isolated):
    with plygrid.Cluster(workers=2) as started:
        yield started
