"""Just enough of the Hugging Face Hub to push a model to, and load it from."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "1" * 40


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        headers |= {"Content_Length": len(content), "X_Repo_Commit": COMMIT, "ETag": hashlib.sha1(content).hexdigest()}
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        repo, action = re.match(r"/api/(?:models/([^/]+/[^/]+)/)?([^?]*)", self.path).groups()
        if action == "repos/create":
            request = json.loads(body)
            self.reply({"url": f"{self.server.url}/{request['organization']}/{request['name']}"})
        elif action.startswith("preupload"):
            files = json.loads(body)["files"]
            self.reply({"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]})
        elif action.startswith("commit"):
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            self.server.repos.setdefault(repo, {}).update({f["path"]: base64.b64decode(f["content"]) for f in files})
            self.reply({"commitUrl": f"{self.server.url}/{repo}/commit/{COMMIT}", "commitOid": COMMIT})
        else:
            self.reply({})

    def do_GET(self):
        repo, rest = re.match(r"(?:/api/models)?/([^/]+/[^/?]+)/?([^?]*)", self.path).groups()
        files = self.server.repos.get(repo, {})
        if rest.startswith("resolve/") and rest.split("/", 2)[2] in files:
            self.reply(files[rest.split("/", 2)[2]])
        elif re.fullmatch("tree/[^/]+", rest):
            self.reply(
                [{"type": "file", "path": path, "size": len(data), "oid": COMMIT} for path, data in files.items()]
            )
        elif not rest or rest.startswith("revision"):
            self.reply({"id": repo, "sha": COMMIT, "siblings": [{"rfilename": path} for path in files]})
        else:
            self.reply({}, 404, X_Error_Code="EntryNotFound")

    do_HEAD = do_GET


@contextmanager
def loopback_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.repos = f"http://127.0.0.1:{server.server_port}", {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
