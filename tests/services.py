"""PostgreSQL, Redis and S3 servers on loopback that live as long as a `with` block.

`python -m tests.services COMMAND...` runs the command on a fresh PostgreSQL and Redis.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import redis

from tests import needs

LOOPBACK = "127.0.0.1"
DEBIAN_POSTGRESQL = Path("/usr/lib/postgresql")


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=120, ignoring=()):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except ignoring:
            pass
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s in vain.")
        time.sleep(0.05)


class PostgreSQL:
    def __init__(self, port):
        self.port = port

    def url(self, database="postgres"):
        return f"postgresql://semface@{LOOPBACK}:{self.port}/{database}"

    def new_database(self, name):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@contextmanager
def postgresql(durable=False):
    """Unless it is `durable`, it never waits for the disk."""
    initdb = Path(needs.program("initdb", *map(str, DEBIAN_POSTGRESQL.glob("*/bin/initdb")))).resolve()
    with tempfile.TemporaryDirectory(prefix="semface-postgresql-") as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        settings = ["--auth=trust", "--username=semface", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, *settings, "data"], check=True, **options)
        server = PostgreSQL(free_port())
        address = ["-h", LOOPBACK, "-p", str(server.port), "-k", ""]
        command = [initdb.with_name("postgres"), "-D", "data", *address, *([] if durable else ["-F"])]
        process = subprocess.Popen(command, **options)
        try:
            wait_for(lambda: psycopg.connect(server.url()), ignoring=psycopg.OperationalError).close()
            yield server
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()


class Redis:
    """It saves nothing, so every message is lost when it is killed."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://{LOOPBACK}:{self.port}/0"
        self.client = redis.Redis(LOOPBACK, self.port)

    def start(self):
        options = ["--bind", LOOPBACK, "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen([needs.program("redis-server"), *options], stdout=subprocess.DEVNULL)
        wait_for(self.client.ping, ignoring=redis.ConnectionError)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_error):
        self.kill()


@contextmanager
def s3():
    """The environment that points SemFace at an empty bucket."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer(LOOPBACK, 0, verbose=False)
    server.start()
    environment = {
        "SEMFACE_S3_BUCKET": "faces",
        "SEMFACE_S3_ENDPOINT": f"http://{LOOPBACK}:{server.get_host_and_port()[1]}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
    }
    try:
        bucket_at(environment).create()
        # moto keeps its buckets for the life of the process, not of the server.
        bucket_at(environment).objects.all().delete()
        yield environment
    finally:
        server.stop()


def bucket_at(environment):
    import boto3

    keys = {name: environment[name.upper()] for name in ("aws_access_key_id", "aws_secret_access_key")}
    store = boto3.resource(
        "s3", environment["AWS_DEFAULT_REGION"], endpoint_url=environment["SEMFACE_S3_ENDPOINT"], **keys
    )
    return store.Bucket(environment["SEMFACE_S3_BUCKET"])


if __name__ == "__main__":
    with postgresql() as cluster, Redis() as broker:
        addresses = {"SEMFACE_DATABASE_URL": cluster.url(), "SEMFACE_REDIS_URL": broker.url}
        status = subprocess.call(sys.argv[1:], env=os.environ | addresses)
    sys.exit(status)
