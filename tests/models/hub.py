"""A stand-in for the Hugging Face Hub, for its real client. Each subfolder OWNER/NAME is a model."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "1" * 40
ROUTE = re.compile(
    r"""
    / (?P<api> api/models/ )?
    (?P<name> [^/]+/[^/]+ )       # team/news
    (?: /(?P<verb>\w+)/[^/]+ )?  # /resolve/main
    (?: /(?P<file>.*) )?          # /config.json
    """,
    re.VERBOSE,
)


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.downloads = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        route = ROUTE.fullmatch(unquote(urlsplit(self.path).path))
        if not route or not (self.server.folder / route["name"]).is_dir():
            return self.answer(401, b"", {"X-Error-Code": "RepoNotFound"})  # as to anyone who is not logged in

        model = self.server.folder / route["name"]
        files = {str(path.relative_to(model)): path.read_bytes() for path in model.rglob("*") if path.is_file()}
        if route["verb"] == "tree":
            listed = [
                {"type": "file", "path": name, "size": len(data), "oid": etag(data)} for name, data in files.items()
            ]
            return self.answer(200, json.dumps(listed).encode())
        if route["api"]:
            about = {"id": route["name"], "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            return self.answer(200, json.dumps(about).encode())
        self.server.downloads.append(route["file"])
        data = files[route["file"]]
        return self.answer(200, data, {"ETag": f'"{etag(data)}"', "X-Repo-Commit": COMMIT})

    do_HEAD = do_GET

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


def etag(data):
    return hashlib.sha1(data).hexdigest()
