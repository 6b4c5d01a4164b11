"""The actor that holds chunks for Ray Data. It is apart so that it starts without importing it."""

import asyncio


class Mailbox:
    def __init__(self) -> None:
        self._chunks: asyncio.Queue[tuple[int, bytes]] = asyncio.Queue()

    async def put(self, number: int, chunk: bytes) -> None:
        self._chunks.put_nowait((number, chunk))

    async def take(self) -> tuple[int, bytes]:
        return await self._chunks.get()
