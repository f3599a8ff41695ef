"""Hearing a reply as the program reads it. The provider's objects are handed on, and no byte is held back."""

import json
import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from typing import Any

from sidecar.sdk.threads import in_thread
from sidecar.sdk.wrappers.courier import quietly
from sidecar.sdk.wrappers.exchange import Exchange


def listen(exchange: Exchange, result: object) -> bool:
    """Whether the reply is all here. If not, the exchange is finished once the program has done with it."""
    with quietly("reading the reply"):
        # A raw response has the one, and a stream the other.
        response = getattr(result, "http_response", None) or getattr(result, "response", None)
        if response is None or not hasattr(response, "iter_bytes"):
            exchange.api.read(result, exchange.reply)
            exchange.reply.is_whole = True
            return True
        listener = _Listener(exchange)
        if not response.is_closed:
            _tap(response, listener)
            _tap_async(response, listener)
            weakref.finalize(response, exchange.finish)  # This runs at exit too.
            return False
        listener.hear(response.content)
        listener.hear_end()
    return True


class _Listener:
    def __init__(self, exchange: Exchange) -> None:
        self.finish = exchange.finish
        self.is_reading = False
        """A response closes itself during its last read, before that read's bytes are heard."""
        self._exchange = exchange
        self._unread = bytearray()

    def hear(self, chunk: bytes) -> bool:
        """Whether this made the reply whole. A program need not read or close a stream after that."""
        api, reply = self._exchange.api, self._exchange.reply
        if reply.is_whole:
            return False
        self._unread += chunk
        if self._exchange.is_streamed and b"\n" in chunk:
            *lines, self._unread = self._unread.split(b"\n")
            for line in lines:
                if line.startswith(b"data:") and b"{" in line:
                    with quietly("reading an event"):
                        api.follow(json.loads(line[5:]), reply)
        return reply.is_whole

    def hear_end(self) -> None:
        if not self._exchange.is_streamed:
            with quietly("reading the reply"):
                self._exchange.api.read(json.loads(self._unread), self._exchange.reply)
                self._exchange.reply.is_whole = True


def _tap(response: Any, listener: _Listener) -> None:
    """Every way of reading an httpx response but `iter_raw` goes through `iter_bytes`."""
    read, close = response.iter_bytes, response.close

    def iter_bytes(*args: Any, **kwargs: Any) -> Iterator[bytes]:
        try:
            with closing(read(*args, **kwargs)) as chunks:
                listener.is_reading = True
                for chunk in chunks:
                    listener.is_reading = False
                    if listener.hear(chunk):
                        listener.finish()
                    yield chunk
                    listener.is_reading = True
            listener.hear_end()
        finally:
            listener.finish()

    def finish_and_close() -> None:
        if not listener.is_reading:
            listener.finish()
        close()

    response.iter_bytes, response.close = iter_bytes, finish_and_close


def _tap_async(response: Any, listener: _Listener) -> None:
    read, close = response.aiter_bytes, response.aclose

    async def aiter_bytes(*args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
        try:
            listener.is_reading = True
            # Not closed from here: a loop that ends closes every generator at once, and twice is an error.
            async for chunk in read(*args, **kwargs):
                listener.is_reading = False
                if listener.hear(chunk):
                    await in_thread(listener.finish)
                yield chunk
                listener.is_reading = True
            listener.hear_end()
            await in_thread(listener.finish)
        finally:
            listener.finish()  # A cancelled task cannot wait for a thread.

    async def finish_and_close() -> None:
        if not listener.is_reading:
            listener.finish()
        await close()

    response.aiter_bytes, response.aclose = aiter_bytes, finish_and_close
