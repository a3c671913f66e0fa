"""A Hub on the loopback interface: the part of its HTTP API that the real client uses to push and pull."""

import base64
import hashlib
import json
import re
import threading
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

WRITE_TOKEN = "made-up-write-token"
READ_TOKEN = "made-up-read-token"
_REPO = r"(?P<name>[^/]+/[^/]+)"
_API = f"/api/datasets/{_REPO}"
_LARGE = (".parquet", ".gz", ".jpg")


class Refusal(Exception):
    def __init__(self, status, message, code=""):
        self.reply = status, {"error": message}, {"X-Error-Message": message, "X-Error-Code": code}


@dataclass(frozen=True)
class XetFile:
    """Its bytes are in Xet's store, which the client reads and writes itself."""

    hash: str
    size: int

    def __len__(self):
        return self.size


@dataclass
class Repo:
    private: bool = False
    commits: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    head: str = ""

    def commit(self, files):
        self.head = hashlib.sha1(repr((self.head, files)).encode()).hexdigest()
        self.commits[self.head] = files
        return self.head

    def resolve(self, revision):
        commit = self.head if revision == "main" else self.tags.get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")
        return commit

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.blobs = {}
        self.xet_store = None
        """A folder. With it, large files go by Xet rather than Git LFS."""
        self.calls = []
        """The route of each request."""
        self.downloads = []
        """The path and Range header of each file that was sent."""
        self.drops = Counter()
        """How often to hang up: on a route's name without an answer, on a file's path half way through."""
        self.statuses = {}
        """Routes that answer with this error."""
        self.garbled = set()
        """Paths that arrive with a byte changed."""
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def take_drop(self, key):
        dropping = self.drops[key] > 0
        self.drops[key] -= dropping
        return dropping


def _oid(path, content):
    if path.endswith(_LARGE):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


class Handler(BaseHTTPRequestHandler):
    ROUTES = (
        ("POST", "/api/validate-yaml", "validate"),
        ("POST", "/api/repos/create", "create"),
        ("GET", f"{_API}/auth-check/write", "may_write"),
        ("GET", f"{_API}/revision/(?P<revision>[^/]+)", "info"),
        ("GET", _API, "info"),
        ("POST", f"{_API}/preupload/(?P<revision>[^/]+)", "preupload"),
        ("GET", f"{_API}/xet-(?P<access>read|write)-token/[^/]+", "xet_token"),
        ("POST", rf"/datasets/{_REPO}\.git/info/lfs/objects/batch", "batch"),
        ("PUT", "/storage/(?P<oid>[0-9a-f]+)", "store"),
        ("POST", f"{_API}/commit/main", "commit"),
        ("POST", f"{_API}/tag/(?P<revision>[^/]+)", "tag"),
        ("DELETE", f"{_API}/tag/(?P<tag>[^/]+)", "untag"),
        ("HEAD GET", f"/datasets/{_REPO}/resolve/(?P<revision>[^/]+)/(?P<path>.+)", "resolve"),
    )

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.cut = False
        try:
            route, arguments = self.route()
            self.server.calls.append(route)
            if self.server.take_drop(route):
                return
            if route in self.server.statuses:
                raise Refusal(self.server.statuses[route], f"Refused with {self.token}")
            if self.token not in ("", READ_TOKEN, WRITE_TOKEN):
                raise Refusal(401, "Invalid credentials in Authorization header")
            status, content, headers = getattr(self, route)(**arguments)
        except Refusal as refusal:
            status, content, headers = refusal.reply
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for key, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if self.cut else content)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass

    def route(self):
        for methods, pattern, route in self.ROUTES:
            if self.command in methods and (match := re.fullmatch(pattern, urlsplit(self.path).path)):
                return route, {key: unquote(value) for key, value in match.groupdict().items()}
        raise Refusal(404, f"No route for {self.command} {self.path}")

    def repo(self, name, writing=False):
        repo = self.server.repos.get(name)
        if repo is None or (repo.private and not self.token):
            raise Refusal(404 if self.token else 401, "Repository not found", "RepoNotFound")
        if writing:
            self.need_write_token()
        return repo

    def need_write_token(self):
        if self.token != WRITE_TOKEN:
            raise Refusal(403 if self.token else 401, "You don't have the rights to do this")

    def validate(self):
        metadata = yaml.safe_load(json.loads(self.body)["content"].split("---")[1])
        if metadata.get("license") not in (None, "cc-by-4.0"):
            return 400, {"errors": [{"message": '"license" must be one of the listed values'}]}, {}
        return 200, {"errors": [], "warnings": []}, {}

    def create(self):
        self.need_write_token()
        asked = json.loads(self.body)
        assert asked["type"] == "dataset"
        name = f"{asked['organization']}/{asked['name']}"
        reply = {"url": f"{self.server.url}/datasets/{name}"}
        if name in self.server.repos:
            return 409, reply | {"error": "You already created this dataset repo"}, {}
        self.server.repos[name] = Repo(asked.get("visibility") == "private" or asked.get("private", False))
        self.server.repos[name].commit({".gitattributes": b"*.parquet filter=lfs\n"})
        return 200, reply, {}

    def may_write(self, name):
        self.repo(name, writing=True)
        return 200, {}, {}

    def info(self, name, revision="main"):
        repo = self.repo(name)
        sized = "blobs=true" in self.path.lower()
        siblings = [
            {"rfilename": path} | ({"size": len(content)} if sized else {})
            for path, content in repo.files(revision).items()
        ]
        return 200, {"id": name, "sha": repo.resolve(revision), "private": repo.private, "siblings": siblings}, {}

    def preupload(self, name, revision):
        present = self.repo(name, writing=True).files(revision)
        large, files = "xet" if self.server.xet_store else "lfs", []
        for path in (file["path"] for file in json.loads(self.body)["files"]):
            file = {"path": path, "uploadMode": large if path.endswith(_LARGE) else "regular", "shouldIgnore": False}
            if content := present.get(path):
                file |= {"xetHash": content.hash} if isinstance(content, XetFile) else {"oid": _oid(path, content)}
            files.append(file)
        return 200, {"files": files}, {}

    def xet_token(self, name, access):
        self.repo(name, writing=access == "write")
        store, token, expiry = f"local://{self.server.xet_store}", "made-up-xet-token", 2**32
        headers = {"X-Xet-Cas-Url": store, "X-Xet-Access-Token": token, "X-Xet-Token-Expiration": expiry}
        return 200, {"casUrl": store, "accessToken": token, "exp": expiry}, headers

    def batch(self, name):
        self.repo(name, writing=True)
        objects = json.loads(self.body)["objects"]
        for blob in objects:
            if blob["oid"] not in self.server.blobs:
                blob["actions"] = {"upload": {"href": f"{self.server.url}/storage/{blob['oid']}"}}
        return 200, {"transfer": "basic", "objects": objects}, {}

    def store(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            raise Refusal(400, "Checksum mismatch")
        self.server.blobs[oid] = self.body
        return 200, b"", {}

    def commit(self, name):
        repo = self.repo(name, writing=True)
        files = dict(repo.files())
        for line in map(json.loads, self.body.splitlines()):
            match line["key"], line["value"]:
                case "header", {"parentCommit": parent} if parent != repo.head:
                    raise Refusal(412, "A commit has happened since")
                case "file", {"path": path, "content": content}:
                    files[path] = base64.b64decode(content)
                case "lfsFile", {"path": path, "algo": "xet", "oid": oid, "size": size}:
                    files[path] = XetFile(oid, size)
                case "lfsFile", {"path": path, "oid": oid}:
                    files[path] = self.server.blobs[oid]
                case "deletedFile", {"path": path}:
                    del files[path]
        commit = repo.commit(files)
        return 200, {"commitOid": commit, "commitUrl": f"{self.server.url}/datasets/{name}/commit/{commit}"}, {}

    def tag(self, name, revision):
        repo, tag = self.repo(name, writing=True), json.loads(self.body)["tag"]
        if tag in repo.tags:
            raise Refusal(409, "Tag reference exists already")
        repo.tags[tag] = repo.resolve(revision)
        return 200, {}, {}

    def untag(self, name, tag):
        if not self.repo(name, writing=True).tags.pop(tag, None):
            raise Refusal(404, f"Invalid rev id: {tag}", "RevisionNotFound")
        return 200, {}, {}

    def resolve(self, name, revision, path):
        repo = self.repo(name)
        if (content := repo.files(revision).get(path)) is None:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        headers = {"X-Repo-Commit": repo.resolve(revision)}
        if isinstance(content, XetFile):
            route = f"{self.server.url}/api/datasets/{name}/xet-read-token/{revision}"
            headers |= {"X-Xet-Hash": content.hash, "X-Xet-Refresh-Route": route}
            return 200, b"", headers | {"X-Linked-Etag": f'"{content.hash}"', "X-Linked-Size": content.size}
        headers |= {"ETag": f'"{_oid(path, content)}"', "Accept-Ranges": "bytes"}
        if self.command == "HEAD":
            return 200, content, headers
        self.server.downloads.append((path, self.headers["Range"]))
        self.cut = self.server.take_drop(path)
        if path in self.server.garbled:
            content = content[:99] + bytes([content[99] ^ 1]) + content[100:]
        if wanted := re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", "")):
            start, size = int(wanted[1]), len(content)
            return 206, content[start:], headers | {"Content-Range": f"bytes {start}-{size - 1}/{size}"}
        return 200, content, headers
