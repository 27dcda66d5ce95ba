"""Real browsers, and pages that must stay quiet: no error, no alert, and no request beyond their own."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import wait_for

CHROMIUM = os.environ.get("EVALSUITE_TEST_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER, ESCAPE = "\ue007", "\ue00c"  # as WebDriver names the keys
AXE = Path(__file__).parents[1] / "node_modules/axe-core/axe.min.js"


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    if not CHROMIUM:
        pytest.skip("no Chromium; EVALSUITE_TEST_BROWSER gives its path")
    return playwright.chromium.launch(
        executable_path=CHROMIUM,
        args=["--disable-background-networking", "--disable-gpu", "--disable-software-rasterizer"],
    )


@contextmanager
def watched(page, own=("data:", "blob:", "file:")):
    trouble = []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: (trouble.append("a script ran"), dialog.dismiss()))
    page.on(
        "request",
        lambda r: (
            (r.url.startswith(own) and (r.is_navigation_request() or not r.url.startswith("file:")))
            or trouble.append(r.url)
        ),
    )
    yield trouble
    page.close()
    assert trouble == []


@pytest.fixture
def page(browser):
    with watched(page := browser.new_page()):
        yield page


def barriers(page):
    """What axe-core finds in the way of someone who uses a keyboard or a screen reader."""
    if not AXE.exists():
        pytest.skip("no axe-core; `npm install` fetches it")
    page.evaluate(AXE.read_text("utf-8"))
    found = page.evaluate("axe.run({preload: false})")["violations"]
    return [(one["id"], [node["html"][:150] for node in one["nodes"][:3]]) for one in found]


def overflow(page):
    """Elements that reach past the screen's edge, but for those in a table that scrolls."""
    return page.evaluate("""() => [...document.querySelectorAll("body *")]
        .filter((node) => !node.closest(".scroll, .unseen") && node.checkVisibility())
        .filter((node) => node.getBoundingClientRect().right > innerWidth + 1)
        .map((node) => node.outerHTML.slice(0, 100))""")


class Firefox:
    """Driven by WebDriver BiDi. Playwright needs commands that Debian's Firefox does not have."""

    def __init__(self, connection):
        self._socket = connection
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv(timeout=60))
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, code):
        done = self._send("script.evaluate", expression=code, target={"context": self._tab}, awaitPromise=True)
        return done["result"].get("value")

    def type(self, selector, keys):
        self.evaluate(f"document.querySelector({selector!r}).focus()")
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._send("input.performActions", context=self._tab, actions=[{"type": "key", "id": "k", "actions": strokes}])

    def sees(self, selector, texts):
        code = f"JSON.stringify([...document.querySelectorAll({selector!r})].map((node) => node.textContent))"
        wait_for(lambda: json.loads(self.evaluate(code)) == texts, 20)


@pytest.fixture
def firefox(tmp_path_factory):
    from websockets.sync.client import connect

    if not FIREFOX:
        pytest.skip("no Firefox")
    profile = tmp_path_factory.mktemp("firefox")
    # A proxy that never answers keeps Firefox from calling home.
    with socket.create_server(("127.0.0.1", 0)) as nowhere:
        proxy = {"type": 1, "socks": "127.0.0.1", "socks_port": nowhere.getsockname()[1], "socks_remote_dns": True}
        lines = (f'user_pref("network.proxy.{key}", {json.dumps(value)});\n' for key, value in proxy.items())
        (profile / "user.js").write_text("".join(lines))
        command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
                with connect(f"{address}/session", proxy=None) as connection:
                    yield Firefox(connection)
            finally:
                process.kill()
