import functools
import hashlib
import http.server
import threading

import pytest

import causalbench as cb
from causalbench.plugin.downloads import fetch

CONTENT = b"1 2\n3 4\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("CAUSALBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "file.txt").write_bytes(CONTENT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def download(server):
    url = f"http://127.0.0.1:{server.server_port}/file.txt"
    return cb.Download("set/file.txt", url, hashlib.sha256(CONTENT).hexdigest())


def test_a_file_is_downloaded_once(download, tmp_path):
    assert fetch(download) == CONTENT
    (tmp_path / "file.txt").unlink()
    assert fetch(download) == CONTENT


def test_without_a_network_the_message_names_file_url_and_place(download, server, tmp_path):
    server.shutdown()
    server.server_close()
    with pytest.raises(cb.InputError) as caught:
        fetch(download)
    assert download.url in str(caught.value)
    assert str(tmp_path / "data" / "set" / "file.txt") in str(caught.value)


def test_a_download_with_other_content_is_not_kept(download, tmp_path):
    (tmp_path / "file.txt").write_bytes(b"other")
    with pytest.raises(cb.InputError, match="another checksum"):
        fetch(download)
    assert not list((tmp_path / "data" / "set").iterdir())


def test_an_edited_copy_is_refused_and_left_alone(download, tmp_path):
    fetch(download)
    copy = tmp_path / "data" / "set" / "file.txt"
    copy.write_bytes(b"edited")
    with pytest.raises(cb.InputError, match="expected checksum"):
        fetch(download)
    assert copy.read_bytes() == b"edited"


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr("causalbench.plugin.downloads.time.sleep", (asked := []).append)
    return asked


def answer_with(server, *answers):
    """Each answer is a status, headers and a body. Gives the ranges that were asked for."""
    waiting, ranges = list(answers), []

    class Scripted(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            ranges.append(self.headers["Range"])
            status, headers, body = waiting.pop(0)
            if status is None:
                return
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    server.RequestHandlerClass = Scripted
    return ranges


def test_a_busy_server_is_waited_for_and_a_broken_transfer_continues(download, server, waits):
    half = bytes(range(256)) * 256
    broken = 200, {"Content-Length": 2 * len(half)}, half
    ranges = answer_with(server, (429, {"Retry-After": 7}, b""), (503, {}, b""), broken, (206, {}, half[::-1]))
    whole = half + half[::-1]
    assert fetch(cb.Download("large", download.url, hashlib.sha256(whole).hexdigest())) == whole
    assert (waits, ranges) == ([7, 4, 8], [None, None, None, f"bytes={len(half)}-"])


@pytest.mark.parametrize("broken", [(None, {}, b""), (200, {"Content-Length": None}, CONTENT[:3])])
def test_a_connection_that_closes_early_is_tried_again(download, server, waits, broken):
    answer_with(server, broken, (200, {}, CONTENT))
    assert (fetch(download), waits) == (CONTENT, [2])


@pytest.mark.parametrize(("status", "waited"), [(429, 62), (404, 0)])
def test_a_lasting_refusal_is_named_with_its_status(download, server, waits, status, waited):
    answer_with(server, *[(status, {}, b"")] * 6)
    with pytest.raises(cb.InputError, match=f"HTTP {status}.*the same command resumes"):
        fetch(download)
    assert sum(waits) == waited
