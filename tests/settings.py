import atexit
import os
import shutil
import tempfile

# Whatever this shell is configured for, tests never touch a real bucket or backup.
for name in ("S3_BUCKET", "URL", "BACKUP_FOLDER", "BACKUP_KEY"):
    os.environ.pop(f"SEMFACE_{name}", None)
os.environ["SEMFACE_HOME"] = tempfile.mkdtemp(prefix="semface-tests-")
atexit.register(shutil.rmtree, os.environ["SEMFACE_HOME"], ignore_errors=True)

from semface_site.settings import *  # noqa: E402, F403
from semface_site.settings import DATABASES, HOME  # noqa: E402

ALLOWED_HOSTS = ["testserver", "localhost", "127.0.0.1"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# No worker listens: tests run jobs with the `run_jobs` fixture, or start a server of their own.
if not os.environ.get("SEMFACE_REDIS_URL"):
    CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT = "memory://", "memory"
# Tests send requests far faster than people do.
REQUESTS_PER_MINUTE = 0

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory, so that threads meet the same locks as in use.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
