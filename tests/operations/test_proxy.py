"""The nginx configuration that the deployment page gives, in front of the production server."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import needs
from tests.installation import Api, Installation, wait_until_healthy
from tests.services import LOOPBACK, free_port

pytestmark = pytest.mark.services
DEPLOYMENT = Path(__file__).resolve().parents[2] / "docs" / "deployment.md"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(folder, port, upstream):
    """Gives its certificate."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    name = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([needs.program("openssl"), *request, *name], check=True, capture_output=True)
    location = re.search(r"```nginx\n(.*?)```", DEPLOYMENT.read_text(), re.DOTALL)[1]
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log access.log; {" ".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY)}
            server {{
                listen {LOOPBACK}:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
                {location.replace("http://127.0.0.1:8000", upstream)}
            }}
        }}""")
    options = ["-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    with subprocess.Popen([needs.program("nginx", "/usr/sbin/nginx"), *options]) as server:
        try:
            yield certificate
        finally:
            server.terminate()


def test_staff_sign_in_and_upload_over_https_and_no_key_reaches_the_proxys_logs(tmp_path):
    port, key = free_port(), os.urandom(16).hex()
    address = f"https://localhost:{port}"
    with Installation(tmp_path / "site", SEMFACE_URL=address) as site:
        password = site.run("create_user", "ada", "--role", "administrator").split()[-1]
        with nginx(tmp_path, port, site.web("web")) as certificate:
            browser = Api(address)
            browser.verify, browser.headers["Origin"] = str(certificate), address
            wait_until_healthy(browser, "/health/")
            browser.get("/sign-in/")
            form = {
                "username": "ada",
                "password": password,
                "csrfmiddlewaretoken": browser.cookies["csrftoken"],
            }
            assert browser.post("/sign-in/", data=form).url == f"{address}/"

            browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
            gallery = browser.call("POST", "galleries/", json={"name": "faces"})["id"]
            larger_than_nginx_allows_by_default = {"files": ("scan.tif", bytes(3_000_000))}
            browser.call(
                "POST", f"galleries/{gallery}/enrolments/", files=larger_than_nginx_allows_by_default
            )
            assert browser.call("POST", f"galleries/{gallery}/studies/", json={"title": "Noses"})[
                "link"
            ].startswith(address)

            assert browser.get(f"/witness/{key}/").status_code == 403
            site.kill("web")
            assert browser.get(f"/witness/{key}/").status_code == 502
    assert not [log.name for log in tmp_path.glob("*.log") if key in log.read_text()]
