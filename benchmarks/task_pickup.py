"""Time from queueing a job to a worker having finished it, for a job with nothing to do.

python -m benchmarks.task_pickup
"""

import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.installation import Installation
from tests.services import Redis, wait_for

JOBS = 100


def measure() -> None:
    """Runs inside the installation."""
    from foundation.jobs.jobs import forget_old_jobs
    from foundation.jobs.models import Job
    from foundation.jobs.queue import enqueue

    def milliseconds() -> float:
        time.sleep(random.uniform(0, 0.1))
        finished = Job.objects.filter(pk=enqueue(forget_old_jobs).pk).exclude(finished_at=None)
        job = wait_for(finished.first)
        return 1000 * (job.finished_at - job.created_at).total_seconds()

    warm_up = 10
    json.dump([milliseconds() for _job in range(warm_up + JOBS)][warm_up:], sys.stdout)


def report(name: str, site: Installation) -> None:
    with site:
        site.serve()
        times = json.loads(site.run("shell", "-v0", "-c", f"from {__spec__.name} import measure; measure()"))
    print(f"{name}: median {statistics.median(times):.0f} ms, 95% within {sorted(times)[94]:.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Redis() as redis:
        report("Queue folder", Installation(Path(folder, "embedded")))
        report("Redis", Installation(Path(folder, "redis"), SEMFACE_REDIS_URL=redis.url))


if __name__ == "__main__":
    main()
