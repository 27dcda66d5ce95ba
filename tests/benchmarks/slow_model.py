"""A loopback model that takes 50 ms and says back what it is asked. It prints its address."""

import asyncio
import json


class Model(asyncio.Protocol):
    """Bare sockets, so that the server takes as little as possible of the cores that it shares."""

    def connection_made(self, transport):
        self.transport, self.buffer = transport, b""

    def data_received(self, data):
        self.buffer += data
        head, _, body = self.buffer.partition(b"\r\n\r\n")
        if body and len(body) >= int(head.lower().split(b"content-length:")[1].split()[0]):
            self.buffer = b""
            asyncio.get_running_loop().call_later(0.05, self.answer, json.loads(body)["messages"][-1]["content"])

    def answer(self, text):
        call = {"id": "1", "type": "function", "function": {"name": "get_weather", "arguments": "{}"}}
        message = {"role": "assistant", "content": text, "tool_calls": [call]}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        body = json.dumps({"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": choices})
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        self.transport.write((head + body).encode())


async def serve():
    server = await asyncio.get_running_loop().create_server(Model, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


asyncio.run(serve())
