import json
import os
import threading
from http.server import ThreadingHTTPServer
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from bucket import FILE, Bucket
from hypothesis import settings

import sketchrnn
from sketchrnn import download
from sketchrnn_app.cli.main import main

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

EXAMPLES = Path(__file__).parents[1] / "data"
RELEASED = Path(__file__).with_name("release_0.1")  # files that version wrote, from the examples


class Result(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def bucket(cli, monkeypatch):
    monkeypatch.setattr(download, "RETRY_WAITS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Bucket)
    server.body, server.tag, server.faults, server.requests = FILE, '"1"', [], []
    server.careless = False  # whether it ignores If-Range
    server.hung_up = threading.Event()
    server.address = f"http://127.0.0.1:{server.server_port}"
    server.get = lambda *more: cli("download", *more, "-o", "got", "--base-url", server.address)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """Keeps the pad away from the drawing that a person has left on theirs."""
    monkeypatch.setenv("SKETCHRNN_STATE", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setenv("SKETCHRNN_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    seeds = count()  # and makes its suggestions the same in every run
    monkeypatch.setattr("secrets.randbits", lambda bits: next(seeds))


@pytest.fixture(scope="session")
def data():
    """The folder of real drawings and photos; data/README.md describes it."""
    if not (folder := os.environ.get("SKETCHRNN_DATA")):
        pytest.skip("set SKETCHRNN_DATA to run the tests on real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def model():
    return sketchrnn.load()


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture
def house():
    return next(sketchrnn.read(EXAMPLES / "house.svg"))


@pytest.fixture
def half_cat():
    return next(sketchrnn.read(EXAMPLES / "half_cat.svg"))
