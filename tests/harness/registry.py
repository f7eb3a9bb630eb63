"""A real schema registry on loopback: Apicurio, from Maven, with Confluent's API. Needs Java."""

import json
import os
import shutil
import ssl
import subprocess
import tarfile
import tempfile
import threading
import urllib.error
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self

from harness.broker import CACHE, QUICK_JIT, free_addresses
from harness.kafka import is_loopback
from harness.security import Identity
from harness.waiting import wait_until

VERSION = "2.3.1.Final"
API_PATH = "/apis/ccompat/v6"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def runner_jar() -> Path:
    """Downloads the registry, the first time."""
    folder = CACHE / f"apicurio-{VERSION}"
    if not (folder / "complete").exists():
        folder.mkdir(parents=True, exist_ok=True)
        artifact = f"io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
        goal = ["dependency:copy", f"-Dartifact={artifact}", "-DoutputDirectory=."]
        subprocess.run(["mvn", "-q", "-B", *goal], cwd=folder, check=True, stdout=2)
        (archive,) = folder.glob("*.tar.gz")
        with tarfile.open(archive) as files:
            files.extractall(folder)
        archive.unlink()
        (folder / "complete").touch()
    return next(folder.rglob("*-runner.jar"))


class Registry:
    """A running registry's API. `url` is what `schema.registry.url` is set to."""

    def __init__(self, url: str) -> None:
        is_disposable = os.environ.get("WEIR_TEST_BROKER_IS_DISPOSABLE") == "1"
        if not is_loopback(urllib.parse.urlsplit(url).netloc) and not is_disposable:
            raise ValueError(
                f'the registry "{url}" is not on loopback. The tests register schemas: '
                "set WEIR_TEST_BROKER_IS_DISPOSABLE=1 if that is safe there."
            )
        self.url = url

    def call(self, method: str, path: str, body: object = None) -> Any:
        request = urllib.request.Request(
            self.url + path,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Content-Type": "application/vnd.schemaregistry.v1+json"},
            method=method,
        )
        with DIRECT.open(request, timeout=60) as reply:
            return json.load(reply)

    def register(self, subject: str, schema: object, **more: object) -> int:
        """`more` may hold `references` and `schemaType`. Returns the schema's id."""
        body = {"schema": json.dumps(schema), **more}
        return int(self.call("POST", f"/subjects/{subject}/versions", body)["id"])

    def subjects(self) -> list[str]:
        return list(self.call("GET", "/subjects"))

    def versions(self, subject: str) -> list[int]:
        return list(self.call("GET", f"/subjects/{subject}/versions"))

    def latest(self, subject: str) -> Any:
        return json.loads(self.call("GET", f"/subjects/{subject}/versions/latest")["schema"])

    def set_compatibility(self, subject: str, level: str) -> None:
        """The subject must exist. It starts at NONE."""
        self.call("PUT", f"/config/{subject}", {"compatibility": level})


class OwnRegistry(Registry):
    """Runs for the length of a `with`, and keeps its schemas in memory."""

    def __init__(self) -> None:
        (self.address,) = free_addresses(1)
        super().__init__(f"http://{self.address}{API_PATH}")

    def __enter__(self) -> Self:
        host, port = self.address.split(":")
        options = ["-Xmx512m", "-XX:+UseSerialGC", QUICK_JIT]
        options += [f"-Dquarkus.http.host={host}", f"-Dquarkus.http.port={port}"]
        command = ["java", *options, "-jar", str(runner_jar())]
        self.folder = Path(tempfile.mkdtemp(prefix="registry-"))
        log = self.folder / "registry.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)

        def started() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"The registry did not start:\n{log.read_text()[-3000:]}")
            try:
                self.subjects()
            except OSError:
                return False
            return True

        try:
            wait_until(started, "the registry to start", timeout_s=180)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)


class RegistryProxy(ThreadingHTTPServer):
    """Stands before a registry for the length of a `with`. Its attributes may change meanwhile."""

    def __init__(
        self, registry: Registry, identity: Identity | None = None, client: Identity | None = None
    ) -> None:
        """With an `identity` it speaks TLS, and with a `client` it demands that certificate."""
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        self.registry = registry
        self.url = f"{'https' if identity else 'http'}://127.0.0.1:{self.server_port}"
        self.is_down = False  # answers 503
        self.is_read_only = False  # refuses to register
        self.authorization: str | None = None  # the header that it demands
        self.requests: list[tuple[str, str, int]] = []  # method, path and the status answered
        if identity:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(identity.certificate, identity.key)
            if client:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(client.certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def count(self, status: int) -> int:
        return sum(answered == status for _, _, answered in self.requests)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class ProxyHandler(BaseHTTPRequestHandler):
    server: RegistryProxy

    def answer(self, body: bytes) -> tuple[int, bytes]:
        proxy = self.server
        if proxy.is_down:
            return 503, b"<html>Service Unavailable</html>"
        if proxy.authorization and self.headers["Authorization"] != proxy.authorization:
            return 401, b'{"error_code":401,"message":"Unauthorized"}'
        registers = self.path.startswith("/subjects/") and self.path.endswith("/versions")
        if proxy.is_read_only and body and registers:
            return 422, b'{"error_code":42205,"message":"Subject is in read-only mode"}'
        headers = {"Content-Type": self.headers["Content-Type"]} if body else {}
        request = urllib.request.Request(proxy.registry.url + self.path, body or None, headers)
        try:
            with DIRECT.open(request, timeout=60) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read()

    def do_GET(self) -> None:
        status, body = self.answer(self.rfile.read(int(self.headers["Content-Length"] or 0)))
        self.server.requests.append((self.command, self.path, status))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: object) -> None:
        pass
