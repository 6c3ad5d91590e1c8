# SemFace on one machine, behind your own HTTPS proxy. docs/deployment.md says what to put in .env.

x-semface: &semface
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    SEMFACE_URL: ${SEMFACE_URL:?Set SEMFACE_URL in .env}
    SEMFACE_SECRET_KEY: ${SEMFACE_SECRET_KEY:?Set SEMFACE_SECRET_KEY in .env}
    SEMFACE_DATABASE_URL: postgresql://semface:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/semface
    SEMFACE_REDIS_URL: redis://redis/0
  volumes:
    - home:/data
    - models:/models
    - backups:/backups
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *semface
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/')"]
      start_period: 1m
  quick:
    <<: *semface
    command: worker --queues quick
  training:
    <<: *semface
    command: worker --queues training
  bulk:
    <<: *semface
    command: worker --queues bulk
    scale: 2
  video:
    <<: *semface
    command: worker --queues video

  postgres:
    image: postgres:17
    restart: unless-stopped
    # By default, erased rows linger in recycled WAL files, and the log quotes the statements that fail.
    command: -c wal_recycle=off -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: semface
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username semface
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs are kept in the database, so Redis has nothing to save.
    command: [redis-server, --save, ""]

volumes:
  home:
  models:
  backups:
  database:
