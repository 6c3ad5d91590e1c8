import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.request import urlopen

import pytest

pytestmark = pytest.mark.services
CHECKOUT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=CHECKOUT, check=True
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_product_and_nothing_else(wheel):
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name}
    assert tops == {
        "semface_site",
        "oversight",
        "aggregation",
        "retrieval",
        "labelling",
        "records",
        "foundation",
        "semface_core",
    }


def test_the_demo_runs_from_the_wheel_outside_the_checkout(wheel, tmp_path):
    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    inherited = {
        name: value for name, value in os.environ.items() if not re.match("DJANGO_|SEMFACE_(?!MODELS)", name)
    }
    environment = inherited | {"PYTHONPATH": str(site), "SEMFACE_HOME": str(tmp_path / "home")}
    command = [sys.executable, site / "bin" / "semface", "demo", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert "password" in demo.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/", demo.stdout.readline())[0]
            assert b"Sign in" in urlopen(address, timeout=120).read()
            assert b"--accent" in urlopen(f"{address}static/css/site.css", timeout=120).read()
        finally:
            demo.terminate()
