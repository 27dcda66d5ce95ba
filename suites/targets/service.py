"""An agent as a web service, which remembers a name for each session: python service.py [PORT]"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

names = {}


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if asked["question"].startswith("I am "):
            names[asked["session"]], text = asked["question"][5:], "Hello!"
        else:
            text = f"You are {names.get(asked['session'], 'a stranger')}."
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"reply": {"text": text}}).encode())


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8765), Chat)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
