"""A real embedding model behind OpenAI's API, on loopback: python tests/serve_embeddings.py PORT"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from sentence_transformers import SentenceTransformer

model = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", device="cpu")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [{"index": n, "embedding": vector.tolist()} for n, vector in enumerate(model.encode(texts))]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
