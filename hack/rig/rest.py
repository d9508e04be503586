"""GET requests that are retried as client-go's REST client retries them, over one HTTP/1.1 connection."""

import asyncio
import gzip
import json
import ssl
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from journal import Failure, Journal
from workload import API

USER_AGENT = "fleet-client"
# As with Go's clients. OpenSSL may be set to prefer P-384, whose milliseconds would stall all clients on their thread.
KEY_EXCHANGE = "X25519"
MOST_RETRIES = 10
CONNECT_SECONDS = 30
# client-go would wait for ever, but then a list that hangs would never count as failed.
PAGE_SECONDS = 90
BROKEN = (OSError, EOFError, asyncio.TimeoutError)


class RequestError(Exception):
    """What client-go would return to its caller. The code is 0 if there was no Status."""

    def __init__(self, reason: str, code: int = 0, refused: bool = False, cut_by: str | None = None) -> None:
        super().__init__(reason)
        self.code, self.refused, self.cut_by = code, refused, cut_by

    @staticmethod
    def of(status: Any) -> "RequestError":
        return RequestError(f"{status['code']} {status.get('message', '')}", status["code"])


@dataclass(frozen=True)
class Address:
    port: int
    trust: ssl.SSLContext | None
    """None for a sidecar, which is spoken to without TLS and without a token."""

    def __post_init__(self) -> None:
        if self.trust:
            self.trust.set_ecdh_curve(KEY_EXCHANGE)


class Client:
    def __init__(self, name: str, address: Address, token: str, journal: Journal) -> None:
        self.name, self.journal = name, journal
        self._address = address
        self._credentials = f"Authorization: Bearer {token}\r\n" if address.trust else ""
        self._reader: asyncio.StreamReader
        self._writer: asyncio.StreamWriter | None = None
        self._headers: dict[str, str] = {}

    @property
    def replica(self) -> str | None:
        """Where nginx got the latest answer from."""
        return self._headers.get("upstream", "").rpartition(" ")[2] or None

    def failure(self, error: RequestError) -> Failure:
        return Failure(time.monotonic(), self.name, str(error), error.cut_by)

    def close(self) -> None:
        if self._writer:
            self._writer.transport.abort()
            self._writer = None

    async def page(self, query: dict[str, Any], accept: str = "application/json") -> Any:
        async def fetch() -> bytes:
            await self.open(query, accept)
            return await self._whole_body()

        try:
            return json.loads(await asyncio.wait_for(fetch(), PAGE_SECONDS))
        except asyncio.TimeoutError:
            self.close()
            raise RequestError(f"no answer in {PAGE_SECONDS} s") from None

    async def open(self, query: dict[str, Any], accept: str = "application/json") -> None:
        """Ask for releases, and return once the head of a 200 has arrived."""
        request = (
            f"GET {API}/releases?{urlencode({name: value for name, value in query.items() if value})} HTTP/1.1\r\n"
            f"Host: 127.0.0.1\r\nUser-Agent: {USER_AGENT}\r\nAccept: {accept}\r\nAccept-Encoding: gzip\r\n"
            f"{self._credentials}\r\n"
        ).encode()
        for retries_left in range(MOST_RETRIES, -1, -1):
            try:
                code = await self._exchange(request)
            except ConnectionRefusedError:
                raise RequestError("connection refused", refused=True) from None
            except BROKEN:
                error, pause = RequestError("the connection broke before the answer"), "1"
            else:
                if code == HTTPStatus.OK:
                    return
                error = await self._refusal(code)
                may_retry = code == HTTPStatus.TOO_MANY_REQUESTS or code >= HTTPStatus.INTERNAL_SERVER_ERROR
                pause = self._headers.get("retry-after") if may_retry else None
            if pause is None or not retries_left:
                raise error
            self.journal.retries.append(self.failure(error))
            await asyncio.sleep(int(pause))

    async def body(self) -> AsyncIterator[bytes]:
        try:
            if self._headers.get("transfer-encoding") == "chunked":
                while size := int(await self._reader.readuntil(b"\r\n"), 16):
                    yield (await self._reader.readexactly(size + 2))[:-2]
                await self._reader.readexactly(2)
            else:
                yield await self._reader.readexactly(int(self._headers["content-length"]))
        except BROKEN:
            self.close()
            raise RequestError("the answer broke off", cut_by=self.replica) from None
        if self._headers.get("connection") == "close":
            self.close()

    async def _whole_body(self) -> bytes:
        body = b"".join([chunk async for chunk in self.body()])
        return gzip.decompress(body) if self._headers.get("content-encoding") == "gzip" else body

    async def _refusal(self, code: int) -> RequestError:
        body = await self._whole_body()
        if self._headers.get("content-type", "").startswith("application/json"):
            return RequestError.of(json.loads(body) | {"code": code})
        return RequestError(f"{code} with no Status", code)

    async def _exchange(self, request: bytes) -> int:
        """Like Go's transport, try again at once if a connection that was kept turns out to be closed."""
        kept = self._writer is not None
        if not self._writer:
            connecting = asyncio.open_connection("127.0.0.1", self._address.port, ssl=self._address.trust)
            self._reader, self._writer = await asyncio.wait_for(connecting, CONNECT_SECONDS)
        try:
            if self._writer.is_closing():
                raise EOFError
            self._writer.write(request)
            status, *lines = (await self._reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        except BROKEN:
            self.close()
            if kept:
                return await self._exchange(request)
            raise
        self._headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        return int(status.split()[1])
