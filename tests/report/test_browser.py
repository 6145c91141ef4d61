"""The page in headless Chromium, driven through its DevTools pipe."""

import itertools
import json
import select
import shutil
import subprocess

import numpy as np
import pytest

import causalbench as cb
from causalbench.report.write import write_page

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Debian's chromium package")

# Root cannot use the sandbox. The last two keep the browser's own services off the network.
FLAGS = ["--headless", "--disable-gpu", "--no-sandbox", "--disable-dev-shm-usage", "--disable-background-networking"]
NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND"
COMPLAINTS = ("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown")
PATIENCE = 120


class Browser:
    def __init__(self, process):
        self._process, self._numbers, self._unread = process, itertools.count(1), b""
        self._session, self.events = {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium did not answer"
            chunk = self._process.stdout.read(1 << 20)
            assert chunk, "Chromium ended"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **params):
        number = next(self._numbers)
        self._process.stdin.write(
            json.dumps({"id": number, "method": method, "params": params} | self._session).encode() + b"\0"
        )
        while (message := self._receive()).get("id") != number:
            self.events.append(message)
        return message["result"]

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)["result"][
            "value"
        ]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self._receive())
        self.evaluate("new Promise((done) => setTimeout(done, 100, true))")

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def requests(self):
        urls = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    def sort(self, heading):
        """Click a heading of the first benchmark's leaderboard with the mouse, and read the methods' order."""
        table = "document.querySelector('#benchmark-1 table')"
        x, y = self.evaluate(f"""{{
            const button = [...{table}.querySelectorAll('th button')].find((one) => one.innerText == '{heading}');
            button.scrollIntoView();
            const box = button.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2];
        }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        return self.evaluate(f"[...{table}.tBodies[0].rows].map((row) => row.cells[0].textContent)")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    command = [
        CHROMIUM,
        *FLAGS,
        NO_NAMES,
        "--remote-debugging-pipe",
        f"--user-data-dir={tmp_path_factory.mktemp('profile')}",
    ]
    # Chromium reads commands from descriptor 3 and answers on 4.
    piped = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", *command]
    with subprocess.Popen(piped, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


def test_the_browser_notices_errors_and_requests(browser, tmp_path):
    (tmp_path / "bad.html").write_text("<img src='gone.png'><script>throw 1</script>")
    browser.open(tmp_path / "bad.html")
    assert (tmp_path / "gone.png").as_uri() in browser.requests()
    assert browser.seen("Runtime.exceptionThrown")
    assert browser.seen("Log.entryAdded")


def test_the_page_needs_nothing_else_and_has_no_errors(browser, hostile_report, tmp_path):
    alone = tmp_path / "report.html"
    shutil.copy(hostile_report / "report.html", alone)
    browser.open(alone)
    assert browser.requests() == [alone.as_uri()]
    assert browser.seen(*COMPLAINTS) == []
    assert browser.evaluate("document.title") == "causalbench report"
    assert browser.evaluate("document.images.length > 5 && [...document.images].every((one) => one.naturalWidth > 0)")


def test_headings_sort_by_number_with_incomplete_methods_last(browser, folder):
    for method, auroc, seconds in [("m10", 0.9, 9), ("m2", 0.8, 100), ("m1", 0.7, 20)]:
        folder.add_seeds(method, [auroc, auroc], seconds=seconds)
    folder.add("partial", {"auroc": 0.85}, seconds=0.001)
    browser.open(write_page(folder.store))
    assert browser.sort("s/job") == ["m2", "m1", "m10", "partial"]
    assert browser.sort("s/job") == ["partial", "m10", "m1", "m2"]
    assert browser.sort("auroc") == ["m10", "m2", "m1", "partial"]
    assert browser.sort("auroc") == ["m1", "m2", "m10", "partial"]
    assert browser.sort("method") == ["m1", "m2", "m10", "partial"]
    assert browser.seen(*COMPLAINTS) == []


def test_the_page_of_a_graph_opens_offline_and_keeps_names_as_text(browser, tmp_path):
    cause, noise = np.random.default_rng(0).normal(size=(2, 200))
    names = ["<img src=gone.png onerror=alert(1)>", "</style><b>$x^$ &amp;"]
    columns = dict(zip(names, [cause, np.roll(cause, 1) + noise], strict=True))
    cb.discover(columns, "granger", adjust="none", workers=0, out=tmp_path, robustness=True, what_if={names[0]: 0})
    browser.open(tmp_path / "report.html")
    assert browser.requests() == [(tmp_path / "report.html").as_uri()]
    assert browser.seen(*COMPLAINTS) == []
    assert browser.evaluate("[...document.images].map((one) => one.naturalWidth > 0)") == [True] * 6
    assert browser.evaluate("document.querySelector('article h3').innerText") == " → ".join(names)
    assert (
        browser.evaluate(
            "[...document.querySelectorAll('#pairs details details')].map((one) => one.open = true).length"
        )
        == 2
    )
    browser.call("Emulation.setDeviceMetricsOverride", width=360, height=700, deviceScaleFactor=1, mobile=False)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
