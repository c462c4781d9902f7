"""Running the server, and deciding whose requests it will read."""

import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sketchrnn import InputError

MAX_BODY = 1 << 20  # bytes


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # Without it, a small reply waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_level="warning", server_header=False, limit_concurrency=500)
    uvicorn.Server(config).run([listener])


def origin_of(url: str) -> str:
    """As a browser sends it. "null" is a page that was opened from a file."""
    parts = urlsplit(url.strip().lower())
    if url in ("null", "*"):
        return url
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(f"{url!r} is not an origin; give such as https://editor.p5js.org")
    usual = {"http": ":80", "https": ":443"}[parts.scheme]
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual)}"


class Guard:
    """Refuses a foreign `Host` or `Origin`, and a large body, before anything reads the request.

    A hostile page can point its own name at this machine, but cannot make a bare address its own.
    """

    def __init__(self, app: ASGIApp, hosts: Iterable[str], origins: Iterable[str]) -> None:
        self._app = app
        self._hosts = {"localhost", *(host.lower() for host in hosts)}
        self._origins = set(origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, body = Headers(scope=scope), bytearray()
        refusal = self._refusal(headers)
        more = True
        while more and not refusal:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            refusal = _TOO_LARGE if len(body) > MAX_BODY else None
        if refusal:
            reply = JSONResponse({"error": refusal[1]}, refusal[0], {"Connection": "close"})
            return await reply(scope, receive, send)
        waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        await self._app(scope, replay, send)

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            return 400, "this server is not known by that name; see --allow-host"
        allowed = origin in self._origins or "*" in self._origins
        if origin is not None and origin.partition("://")[2] != host and not allowed:
            return 403, "pages of that origin are not let in; see --allow-origin"
        length = headers.get("content-length", "0")
        return _TOO_LARGE if length.isdecimal() and int(length[:20]) > MAX_BODY else None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._hosts:
                return True
            address = ipaddress.ip_address(name)
        except ValueError:
            return False
        return address.is_loopback or bool(self._hosts & {"0.0.0.0", "::"})


_TOO_LARGE = (413, f"the body is larger than {MAX_BODY >> 20} MB")
