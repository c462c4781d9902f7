"""A stand-in for Google's bucket, on loopback."""

from http.server import BaseHTTPRequestHandler

LINE = b'{"word": "cat", "drawing": [[[0, 255], [0, %d]]]}\n'
FILE = b"".join(LINE % (number % 255) for number in range(5000))


class Bucket(BaseHTTPRequestHandler):
    """Each request takes the next of the server's `faults`: a status, or bytes to stop after."""

    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        server.requests.append((self.path, wanted))
        fault = server.faults.pop(0) if server.faults else None
        if fault in (404, 408, 503):
            self.send_error(fault)
            return
        resumed = wanted and (server.careless or self.headers.get("If-Range") == server.tag)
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
