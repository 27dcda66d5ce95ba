"""`evalsuite ui` from an installed wheel, and the calls that its page makes."""

import http.client
import json
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from conftest import wait_for


class Refused(Exception):
    def __init__(self, problems):
        super().__init__(" ".join(f"{one['code']}: {one['message']}" for one in problems))


class Editor:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().decode().strip()
        parts = urlsplit(self.address)
        self.origin, self.port, self.token = f"http://{parts.netloc}", parts.port, parts.query.removeprefix("token=")
        self.replies = []

    def request(self, path, body=None, **headers):
        headers = {"X-Token": self.token} | {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=100)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode()
        self.replies.append(response.text)
        return response

    def ask(self, call, /, **details):
        reply = json.loads(self.request(f"/calls/{call}", json.dumps(details, ensure_ascii=False).encode()).text)
        if "problems" in reply:
            raise Refused(reply["problems"])
        return reply["result"]

    def open(self, file="suite.yaml", shape="form", suite=None):
        return self.ask("open_document", view={"suite": suite or "suite.yaml", "file": file, "shape": shape})

    def edit(self, call, file="suite.yaml", shape="form", suite=None, **details):
        view = {"suite": suite or "suite.yaml", "file": file, "shape": shape}
        return self.ask(call, view=view, version=self.open(file, shape, suite)["version"], **details)

    def save(self):
        return self.ask("save", files=self.ask("pulse", files=[])["unsaved"])

    def job(self, suite="suite.yaml"):
        return self.ask("pulse", files=[])["jobs"][suite]

    def ended(self, suite="suite.yaml"):
        return wait_for(lambda: not (job := self.job(suite))["is_running"] and job)


@contextmanager
def started(project):
    with project.start("ui", "--no-open", "--port", "0", stderr=subprocess.DEVNULL) as process:
        try:
            yield Editor(process)
        finally:
            process.terminate()


@pytest.fixture
def editor(project, server, wheel_site):
    project.env |= {"PYTHONPATH": str(wheel_site), "GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"}
    with started(project) as running:
        yield running


def git(project, *words):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *words]
    return subprocess.run(
        command, cwd=project.folder, env=project.env, capture_output=True, text=True, check=True
    ).stdout
