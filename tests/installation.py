"""A whole SemFace in processes of its own, driven as its users would: by command and over HTTP."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import requests

from tests.services import LOOPBACK, free_port, wait_for

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"


class Api(requests.Session):
    def __init__(self, address, token=None):
        super().__init__()
        self.address, self.trust_env = address.rstrip("/"), False
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, path, **options):
        return super().request(method, self.address + path, **{"timeout": 120, **options})

    def call(self, method, path, **options):
        response = self.request(method, f"/api/{path}", **options)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text[:500]}"
        return response.json() if response.content else None

    def finish(self, job):
        wait_for(lambda: self.call("GET", f"jobs/{job['id']}/")["finished_at"], seconds=300)
        job = self.call("GET", f"jobs/{job['id']}/")
        assert job["state"] == "done", job


class Installation:
    def __init__(self, folder, manage=MANAGE, **settings):
        self.folder, self.home, self.processes = folder, folder / "home", {}
        self.manage = manage
        folder.mkdir(exist_ok=True)
        own = ("SEMFACE_", "DJANGO_", "AWS_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        models = {name: value for name, value in os.environ.items() if name == "SEMFACE_MODELS"}
        self.environment = {**inherited, **models, "SEMFACE_HOME": str(self.home), **settings}

    def run(self, *arguments, status=0):
        """A command's standard output, or its standard error if it is expected to fail."""
        command = [sys.executable, self.manage, *map(str, arguments)]
        ended = subprocess.run(command, env=self.environment, capture_output=True, text=True, cwd=self.folder)
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended.stderr if status else ended.stdout

    def script(self, path):
        """Runs a Python file with the installation's code and settings."""
        return self.run("shell", "--no-imports", "--command", f"import runpy; runpy.run_path({str(path)!r})")

    def start(self, name, *arguments):
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, self.manage, *map(str, arguments)],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def serve(self, port=0):
        self.start("serve", "serve", "--port", port)
        return wait_for(lambda: re.search(r"http://\S+", self.log("serve")))[0]

    def web(self, name):
        address = f"{LOOPBACK}:{free_port()}"
        self.start(name, "web", "--bind", address, "--processes", 1)
        return f"http://{address}"

    def kill(self, name):
        with suppress(ProcessLookupError):
            os.killpg(self.processes[name].pid, signal.SIGKILL)
        self.processes[name].wait()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        for name, process in self.processes.items():
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            self.kill(name)


def children_of(pid):
    """On Linux."""
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def wait_until_healthy(api, path="/health/all/"):
    wait_for(lambda: api.get(path).ok, ignoring=requests.ConnectionError)
