"""The live workload's calls and nothing else, as a floor for any harness: CLIENT ROWS URL. Prints the number made."""

import asyncio
import json
import sys
from urllib.parse import urlsplit

AT_ONCE = 64


async def with_sockets(bodies, url):
    address, replies = urlsplit(url), []

    async def worker():
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        for body in bodies:
            writer.write(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            replies.append(await reader.readuntil(b'"stop"}]}'))

    await asyncio.gather(*(worker() for _ in range(AT_ONCE)))
    return replies


async def with_aiohttp(bodies, url):
    import aiohttp

    replies = []

    async def worker(session):
        for body in bodies:
            async with session.post(url, data=body) as response:
                replies.append(await response.read())

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(worker(session) for _ in range(AT_ONCE)))
    return replies


client, rows_file, url = sys.argv[1:]
with open(rows_file) as rows:
    bodies = (json.dumps({"messages": [{"content": json.loads(row)["input"]}]}).encode() for row in rows)
    print(len(asyncio.run({"sockets": with_sockets, "aiohttp": with_aiohttp}[client](bodies, url))))
