"""python -m benchmarks.crashes [--seed N] [--repeats N] [--only WORD ...]

Needs Linux and root: the disk that it fills is a small tmpfs in a mount namespace of its own.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import django

from tests import services
from tests.installation import Installation

SETUPS = ("embedded", "deployed")
DISK_SIZE = "400m"
LEASE_SECONDS = "4"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3, help="Of each fault in each kind of work.")
    parser.add_argument("--only", nargs="+", default=[], help="Names of set-ups, faults or kinds of work.")
    parser.add_argument("--inside", choices=SETUPS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if options.inside:
        return run_setup(options)
    command = ["unshare", "--mount", sys.executable, "-m", __package__, *sys.argv[1:], "--inside"]
    chosen = [setup for setup in SETUPS if setup in options.only] or SETUPS
    return max(abs(subprocess.call([*command, setup])) for setup in chosen)


def run_setup(options: argparse.Namespace) -> int:
    # Only the retrains that a run asks for take place.
    settings = {"SEMFACE_JOB_LEASE_SECONDS": LEASE_SECONDS, "SEMFACE_RETRAIN_DEBOUNCE_SECONDS": "86400"}
    with ExitStack() as stack:
        redis = None
        if options.inside == "deployed":
            redis = stack.enter_context(services.Redis())
            settings["SEMFACE_REDIS_URL"] = redis.url
            settings["SEMFACE_DATABASE_URL"] = stack.enter_context(services.postgresql()).url()
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="semface-crashes-")))
        site = Installation(folder, **settings)
        site.home.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_SIZE}", "tmpfs", site.home], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", site.home])
        stack.enter_context(site)

        # The checks read the installation's database directly.
        os.environ.clear()
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="semface_site.settings")
        django.setup()
        from benchmarks.crashes.trials import run_trials

        return run_trials(site, redis, seed=options.seed, repeats=options.repeats, only=options.only)


if __name__ == "__main__":
    sys.exit(main())
