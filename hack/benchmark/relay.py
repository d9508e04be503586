"""A loopback TCP relay to the apiserver, whose connections can be cut."""

import asyncio
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

RESET_ON_CLOSE = struct.pack("ii", 1, 0)


@contextmanager
def relay(target_port: int) -> Iterator[tuple[int, Callable[[], None]]]:
    """Yield the relay's port, and a function that resets every open connection."""
    loop = asyncio.new_event_loop()
    writers: set[asyncio.StreamWriter] = set()

    async def pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writers.add(writer)
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()
        writers.discard(writer)
        writer.close()

    async def link(client_reader: asyncio.StreamReader, client_writer: asyncio.StreamWriter) -> None:
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", target_port)
        await asyncio.gather(pump(client_reader, server_writer), pump(server_reader, client_writer))

    async def reset() -> None:
        for writer in list(writers):
            with suppress(OSError):  # It is closed already.
                writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, RESET_ON_CLOSE)
            writer.transport.abort()
        # Only the links that were open: nothing else has run since the first reset.
        await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}), return_exceptions=True)

    def cut() -> None:
        asyncio.run_coroutine_threadsafe(reset(), loop).result()

    server = loop.run_until_complete(asyncio.start_server(link, "127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield server.sockets[0].getsockname()[1], cut
    finally:
        loop.call_soon_threadsafe(server.close)
        cut()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
