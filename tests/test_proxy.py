"""The recipe in docs/serving.md, followed to the letter with a real nginx."""

import re
import shlex
import socket
import ssl
import subprocess
import sys
import time
from base64 import b64encode
from http.client import HTTPSConnection
from urllib.parse import urlsplit

import pytest
from browsing import (
    LOOPBACK,
    PATIENCE_SECONDS,
    PROXY_NAME,
    ROOT,
    Visitor,
    free_port,
    program_path,
    running_server,
)
from report_cases import cohort

MANUAL = (ROOT / "docs/serving.md").read_text(encoding="utf-8")
LOGIN = {"username": "ada", "password": "secret"}
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def block(language):
    (found,) = re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)
    return found


@pytest.fixture
def proxy(browser, tmp_path):
    """Its port. Only the recipe's ports and paths are changed."""
    nginx, openssl = program_path("nginx", "/usr/sbin/nginx"), program_path("openssl")
    key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "predimp.key", "-out", "predimp.crt"]
    request = [openssl, "req", "-x509", *key, "-subj", f"/CN={PROXY_NAME}"]
    subprocess.run(request, cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "predimp.htpasswd").write_text("{username}:{{PLAIN}}{password}".format(**LOGIN))
    # The port that `running_server` adds comes later, and so wins.
    command = [sys.executable, "-m", "predimp_core", *shlex.split(block("sh"))[1:]]
    with running_server(command) as server:
        port = free_port()
        site = re.sub("/etc/(ssl|nginx)", lambda _: str(tmp_path), block("nginx"))
        site = site.replace("listen 443", f"listen {LOOPBACK}:{port}")
        site = site.replace("http://127.0.0.1:8501", server.url)
        assert f"{LOOPBACK}:{port}" in site and server.url in site
        folders = "".join(f"{name}_temp_path {name};" for name in TEMPORARY)
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log errors.txt warn; events {}"
            f"http {{ access_log off; {folders} {site} }}"
        )
        process = subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not listens(port):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield port
        finally:
            process.kill()
            process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def status(port, path, **login):
    anybody = ssl.create_default_context()
    anybody.check_hostname, anybody.verify_mode = False, ssl.CERT_NONE
    headers = {"Host": f"{PROXY_NAME}:{port}"}
    if login:
        headers["Authorization"] = f"Basic {b64encode(':'.join(login.values()).encode()).decode()}"
    connection = HTTPSConnection(LOOPBACK, port, context=anybody)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        response.read()
    connection.close()
    return response.status


def test_behind_nginx_a_login_guards_everything_and_no_data_touch_its_disk(
    browser, proxy, tmp_path
):
    # Over nginx's usual limit of 1 MB, and with a download that is larger than its buffers.
    cohort(15_000).to_csv(path := tmp_path / "large.csv", index=False)
    assert path.stat().st_size > 2**20
    url = f"https://{PROXY_NAME}:{proxy}"
    visitor = Visitor(browser, url, http_credentials=LOGIN, ignore_https_errors=True)
    visitor.open()
    visitor.upload(path)
    visitor.load({"outcome": "y", "old": [], "new": ["a"], "resamples": 0})
    visitor.click("Compare the models")
    visitor.click("Report", "link")
    assert visitor.download("Patients' risks").count(b"\n") == 1 + 15_000
    download = urlsplit(visitor.download_address).path
    for guarded in ("/", "/_stcore/stream", download):
        assert status(proxy, guarded) == 401
    assert status(proxy, download, **LOGIN) == 200
    visitor.leave()
    assert visitor.outside_requests == []
    assert "temporary file" not in (tmp_path / "errors.txt").read_text()
