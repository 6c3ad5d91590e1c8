"""Label Studio Community on loopback, as the peer of benchmarks.crowd_load, and the client that both use."""

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import urlencode

HOST = "127.0.0.1"
TASKS = 2000
CONFIG = """<View><Pairwise name="nose_width" toName="left,right"/>
<Image name="left" value="$left"/><Image name="right" value="$right"/></View>"""
# Out of the box it reports usage and errors to its makers and looks for a newer version.
OFFLINE = {"COLLECT_ANALYTICS": "0", "LATEST_VERSION_CHECK": "0", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}


class RequestFailedError(Exception):
    pass


class Browser:
    def __init__(self, port: int) -> None:
        self.port, self.cookies, self.location = port, SimpleCookie(), ""

    def send(self, path: str, *, form: dict[str, Any] | None = None, data: Any = None) -> bytes:
        headers = {"Cookie": "; ".join(f"{name}={each.coded_value}" for name, each in self.cookies.items())}
        if "csrftoken" in self.cookies:
            headers["X-CSRFToken"] = self.cookies["csrftoken"].value
        body = None
        if form is not None:
            body, headers["Content-Type"] = urlencode(form), "application/x-www-form-urlencoded"
        elif data is not None:
            body, headers["Content-Type"] = json.dumps(data), "application/json"
        try:
            with closing(HTTPConnection(HOST, self.port, timeout=120)) as connection:
                connection.request("GET" if body is None else "POST", path, body, headers)
                response = connection.getresponse()
                content = response.read()
        except OSError as error:
            raise RequestFailedError(str(error)) from error
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(cookie)
        if response.status >= 400:
            raise RequestFailedError(f"{response.status} for {path}")
        self.location = response.headers.get("Location", "")
        return content


@contextmanager
def server(command: list[str], ready_path: str, environment: dict[str, str]) -> Iterator[int]:
    """Runs the command with --port, and gives the port once it answers."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--port", str(port)], env=os.environ | environment, **quiet) as process:
        try:
            while process.poll() is None:
                with suppress(RequestFailedError):
                    Browser(port).send(ready_path)
                    break
                time.sleep(0.5)
            yield port
        finally:
            process.terminate()


class Annotator:
    def __init__(self, port: int) -> None:
        self.browser, self.project, self.task = Browser(port), 1, None
        self.browser.send("/user/signup/")
        account = {"email": f"{secrets.token_hex(4)}@example.org", "password": secrets.token_urlsafe()}
        self.browser.send("/user/signup/", form=account | {"how_find_us": "Other", "elaborate": "benchmark"})

    def step(self) -> None:
        """Submit an answer, and get the next task."""
        if self.task is None:
            self._next()
        result = {"from_name": "nose_width", "to_name": "nose_width", "type": "pairwise"}
        task, self.task = self.task, None
        self.browser.send(
            f"/api/tasks/{task}/annotations/", data={"result": [result | {"value": {"selected": "left"}}]}
        )
        self._next()

    def _next(self) -> None:
        self.task = json.loads(self.browser.send(f"/api/projects/{self.project}/next/"))["id"]


@contextmanager
def annotators(program: str, count: int) -> Iterator[list[Annotator]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "start", "--no-browser", "--internal-host", HOST, "--data-dir", folder]
        with server(command, "/health", OFFLINE | {"LABEL_STUDIO_BASE_DATA_DIR": folder}) as port:
            people = [Annotator(port) for _ in range(count)]
            owner = people[0].browser
            owner.send("/api/projects/", data={"title": "Noses", "label_config": CONFIG})
            tasks = [{"left": f"/faces/{n}.jpg", "right": f"/faces/{n + 1}.jpg"} for n in range(TASKS)]
            owner.send("/api/projects/1/import", data=tasks)
            yield people
