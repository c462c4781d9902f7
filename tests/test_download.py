import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sketchrnn import download

LINE = b'{"word": "cat", "drawing": [[[0, 255], [0, %d]]]}\n'
FILE = b"".join(LINE % (number % 255) for number in range(5000))


class Bucket(BaseHTTPRequestHandler):
    """Each request takes the next of the server's `faults`: a status, or bytes to stop after."""

    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        server.requests.append((self.path, wanted))
        fault = server.faults.pop(0) if server.faults else None
        if fault in (404, 503):
            self.send_error(fault)
            return
        resumed = wanted and self.headers.get("If-Range") == server.tag
        body = server.body[int(wanted[6:-1]) if resumed else 0 :]
        self.send_response(206 if resumed else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", server.tag)
        self.end_headers()
        try:
            self.wfile.write(body[:fault])
        except ConnectionError:
            server.hung_up.set()

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(cli, monkeypatch):
    monkeypatch.setattr(download, "RETRY_WAITS", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Bucket)
    server.body, server.tag, server.faults, server.requests = FILE, '"1"', [], []
    server.hung_up = threading.Event()
    address = f"http://127.0.0.1:{server.server_port}"
    server.get = lambda *more: cli("download", *more, "-o", "got", "--base-url", address)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "got").iterdir()}


def test_names_are_spelt_as_google_does(bucket, tmp_path):
    assert bucket.get("the_eiffel_tower").code == 0
    assert bucket.requests == [("/full/simplified/The%20Eiffel%20Tower.ndjson", None)]
    assert contents(tmp_path) == {"The Eiffel Tower.ndjson": FILE}


def test_a_limit_stops_the_transfer_and_keeps_a_fuller_file(bucket, tmp_path):
    bucket.body = FILE * 200
    for limit in (30, 10):
        assert bucket.get("cat", "--limit", limit).code == 0
        assert contents(tmp_path) == {"cat.ndjson": b"".join(FILE.splitlines(True)[:30])}
    assert bucket.hung_up.wait(10)


def test_errors_are_retried_from_where_they_stopped(bucket, tmp_path):
    bucket.faults = [503, 1000, 5000]
    assert bucket.get("cat").code == 0
    assert [wanted for _, wanted in bucket.requests] == [None, None, "bytes=999-", "bytes=5998-"]
    assert contents(tmp_path) == {"cat.ndjson": FILE}


@pytest.mark.parametrize("changed", [False, True])
def test_a_second_run_resumes_unless_the_file_has_changed(bucket, tmp_path, changed):
    bucket.faults = [1000, 503, 503]
    assert bucket.get("cat").code == 2
    assert "cat.ndjson" not in contents(tmp_path)
    if changed:
        bucket.body, bucket.tag = LINE % 77 + FILE, '"2"'
    assert bucket.get("cat").code == 0
    assert bucket.requests[-1][1] is not None
    assert contents(tmp_path) == {"cat.ndjson": bucket.body}


def test_a_missing_file_and_a_web_page_leave_nothing(bucket, tmp_path):
    bucket.faults, bucket.body = [404], b"<html>Sign in</html>"
    assert "404" in bucket.get("cat").err
    assert "something other than drawings" in bucket.get("cat").err
    assert len(bucket.requests) == 2
    assert contents(tmp_path) == {}


def test_a_misspelt_category_asks_for_nothing(bucket):
    assert "'giraffe'" in bucket.get("cat", "girafe").err
    assert bucket.requests == []
