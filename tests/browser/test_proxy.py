"""The nginx lines of docs/hosting.md serve the app under a sub-path."""

import gzip
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from driving import Visitor, free_port, serving
from playwright.sync_api import expect
from public import DATA, ROOT, require

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@contextmanager
def proxying(folder, address):
    (lines,) = re.findall(r"(?s)```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text("utf-8"))
    port, lines = free_port(), lines.replace("http://127.0.0.1:8501", address)
    paths = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port}; {lines} }} }}"
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # It writes that once it holds the port.
                assert process.poll() is None, "nginx ended."
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/gainly"
        finally:
            process.kill()


@pytest.mark.long
def test_uploads_downloads_and_stored_work_under_a_sub_path(server, tmp_path):
    require(NGINX, "nginx is not installed.")
    settings = {"STREAMLIT_SERVER_BASE_URL_PATH": "gainly", "GAINLY_STORAGE": str(tmp_path / "stored")}
    (tmp_path / "adult.csv").write_bytes(
        gzip.decompress((DATA / "adult.data.gz").read_bytes())
    )  # past nginx's 1 MB
    with serving(env=settings) as (inner, _), proxying(tmp_path, inner) as address:
        server[0].clear_cookies()
        visitor = Visitor(server[0], address).open()
        visitor.upload("Your table", tmp_path / "adult.csv")
        visitor.choose("Algorithm", "CART")
        visitor.go("Evaluate")
        visitor.page.reload()
        expect(visitor.page.get_by_role("combobox", name="Algorithm")).to_have_value("CART")
        assert visitor.recipe()["target"] == "column15"
        assert [own["path"] for own in server[0].cookies() if own["name"] == "gainly_secret"] == ["/gainly"]
        outside = [url for url in visitor.requests if not url.startswith((address, "data:", "blob:"))]
        assert (outside, visitor.errors) == ([], [])
        visitor.page.close()
