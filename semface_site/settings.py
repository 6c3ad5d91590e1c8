"""Settings come from SEMFACE_* environment variables; docs/configuration.md lists them."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

import dj_database_url
from csp.constants import NONE, SELF

from semface_site import environment
from semface_site.home import open_home, secret_key

HOME = open_home()
PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

SECRET_KEY = environment.text("SECRET_KEY") or secret_key(HOME)
DEBUG = False

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
PROXIES = 0
if PUBLIC_URL := environment.address("URL", "https"):
    if not PUBLIC_URL.hostname or PUBLIC_URL.path.strip("/"):
        raise SystemExit("SEMFACE_URL must be a host without a path, such as https://semface.example.org.")
    ALLOWED_HOSTS.append(PUBLIC_URL.hostname)
    CSRF_TRUSTED_ORIGINS = [f"https://{PUBLIC_URL.netloc.lower()}"]
    PROXIES = int(environment.number("PROXIES", 1))
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = PUBLIC_URL.netloc
    SECURE_REDIRECT_EXEMPT = ["^health/", "^metrics/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
METRICS_TOKEN = environment.text("METRICS_TOKEN")

OWN_APPS = [
    "semface_site.dashboard",
    "semface_site.demo",
    "semface_site.operations",
    "oversight.disclosure",
    "oversight.protection",
    "aggregation",
    "retrieval.interviews",
    "retrieval.memory",
    "retrieval.reviews",
    "retrieval.searches",
    "labelling.crowd",
    "labelling.evaluation",
    "labelling.training",
    "records.accounts",
    "records.cases",
    "records.gallery",
    "foundation.jobs",
    "foundation.ui",
]
INSTALLED_APPS = [
    "semface_site",
    *OWN_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_otp",
    "django_otp.plugins.otp_static",
    "django_otp.plugins.otp_totp",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "semface_site.guards.ProxyMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "semface_site.guards.RateLimitMiddleware",
    "semface_site.guards.OutageMiddleware",
    "records.accounts.repeats.RepeatMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "records.accounts.idleness.IdleMiddleware",
    "records.accounts.requirement.TwoFactorRequirementMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "foundation.ui.middleware.NoStoreMiddleware",
    "semface_site.guards.RequestLimitMiddleware",
    "foundation.ui.middleware.RefusalMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "semface_site.urls"
WSGI_APPLICATION = "semface_site.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
            ],
        },
    }
]
FORM_RENDERER = "foundation.ui.forms.Renderer"

DATABASES: dict[str, Any]
if environment.address("DATABASE_URL", "postgresql", "postgres"):
    DATABASES = {"default": dj_database_url.config("SEMFACE_DATABASE_URL", conn_health_checks=True)}
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "semface.sqlite3",
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                # FULL keeps an acknowledged answer through a power cut, on macOS only with fullfsync.
                # secure_delete zeroes erased rows.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; "
                "PRAGMA secure_delete=ON",
            },
        }
    }
DATABASES["default"]["CONN_MAX_AGE"] = 600
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "semface_site.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := environment.text("S3_BUCKET"):
    # Since boto3 1.36 every request carries a kind of checksum that some compatible stores refuse.
    if environment.text("S3_ENDPOINT"):
        os.environ.setdefault("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
        os.environ.setdefault("AWS_RESPONSE_CHECKSUM_VALIDATION", "when_required")
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": bucket,
            "endpoint_url": environment.text("S3_ENDPOINT") or None,
            # By default a whole video would be held in memory while it is read.
            "max_memory_size": 16_000_000,
        },
    }
MEDIA_ROOT = HOME / "files"
FILE_UPLOAD_TEMP_DIR = HOME / "tmp"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "foundation.receiving.SharedFileUploadHandler",
    "django.core.files.uploadhandler.TemporaryFileUploadHandler",
]
DATA_UPLOAD_MAX_NUMBER_FILES = 900
DATA_UPLOAD_MAX_MEMORY_SIZE = 5_000_000
MAX_UPLOAD_BYTES = int(environment.number("MAX_UPLOAD_MB", 5000) * 10**6)
REQUESTS_PER_MINUTE = int(environment.number("REQUESTS_PER_MINUTE", 6000))

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
REDIS_URL = environment.text("REDIS_URL")
if environment.address("REDIS_URL", "redis", "rediss"):
    CELERY_BROKER_URL = REDIS_URL
    # A request must not wait for a Redis that is down: its job is stored, and the sweep sends it later.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 5}
    # Otherwise a job that ends while Redis is down is never acknowledged, and its worker takes no other.
    CELERY_BROKER_TRANSPORT_OPTIONS["ack_emulation"] = False
    # A busy worker holds no message that an idle one could take.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
else:
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "semface_site.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(HOME / "queue"),
        "data_folder_out": str(HOME / "queue"),
        "polling_interval": 0.05,
    }
    # With any limit, this transport stalls for two seconds each time that it is reached.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# It cancels nothing, as messages are acknowledged early. Celery warns at each lost connection without it.
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None

JOB_LEASE_SECONDS = environment.number("JOB_LEASE_SECONDS", 30)
WORKER_REST_SECONDS = environment.number("WORKER_REST_SECONDS", 60)
RETRAIN_DEBOUNCE_SECONDS = environment.number("RETRAIN_DEBOUNCE_SECONDS", 120)
BYSTANDER_DAYS = environment.number("BYSTANDER_DAYS", 30)
BACKUP_KEY = environment.text("BACKUP_KEY")
BACKUP_FOLDER = environment.text("BACKUP_FOLDER")
BACKUP_HOURS = environment.number("BACKUP_HOURS", 24)
BACKUPS_KEPT = int(environment.number("BACKUPS_KEPT", 14))

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "dashboard:home"
LOGOUT_REDIRECT_URL = "accounts:sign_in"
IDLE_MINUTES = environment.number("IDLE_MINUTES", 30)
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS: list[dict[str, Any]] = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
# By name and address together, so that nobody can lock a colleague out from elsewhere.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
OTP_TOTP_ISSUER = "SemFace"
REQUIRE_TWO_FACTOR = bool(environment.number("REQUIRE_TWO_FACTOR", 0))
OIDC_ISSUER = environment.text("OIDC_ISSUER") if environment.address("OIDC_ISSUER", "https") else ""
OIDC_CLIENT_ID, OIDC_CLIENT_SECRET = (
    environment.text("OIDC_CLIENT_ID"),
    environment.text("OIDC_CLIENT_SECRET"),
)
OIDC_SCOPES = environment.text("OIDC_SCOPES", "openid profile email")
OIDC_GROUPS_CLAIM = environment.text("OIDC_GROUPS_CLAIM", "groups")
OIDC_ROLES = [
    (role, group)
    for role in ("administrator", "data_protection", "investigator", "researcher")
    if (group := environment.text(f"OIDC_{role.upper()}_GROUP"))
]
if OIDC_ISSUER and not (OIDC_CLIENT_ID and OIDC_ROLES):
    raise SystemExit("SEMFACE_OIDC_ISSUER needs SEMFACE_OIDC_CLIENT_ID and a group for at least one role.")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.SessionAuthentication",
        "records.accounts.authentication.TokenAuthentication",
    ],
    "DEFAULT_PARSER_CLASSES": [
        "semface_site.parsers.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "foundation.ui.api.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "foundation.ui.api.handle_exception",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "SemFace API",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "AttributeEnum": "foundation.ui.wording.ATTRIBUTE_CHOICES",
        "AttributeKeyEnum": "semface_core.attributes.KEYS",
        "FileOutcomeEnum": "records.gallery.models.FileReport.Outcome",
        "InterviewFormEnum": "retrieval.interviews.models.Interview.Form",
        "SubjectRoleEnum": "records.gallery.models.Subject.Role",
        "SearchOutcomeEnum": "retrieval.searches.models.Search.Outcome",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    # The page acts as the signed-in user on real data, so it tries only requests that change nothing.
    "SWAGGER_UI_SETTINGS": {
        "deepLinking": False,
        "filter": True,
        "docExpansion": "none",
        "supportedSubmitMethods": ["get"],
        "syntaxHighlight": False,
    },
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
}

LANGUAGE_CODE = "en-gb"
LANGUAGES = [("en-gb", "English")]
FORMAT_MODULE_PATH = "semface_site.formats"
TIME_ZONE = environment.text("TIME_ZONE", "UTC")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "private": {
            "class": "semface_site.logs.PrivateFormatter",
            "format": "{asctime} {levelname} {name}: {message}",
            "style": "{",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "private"}},
    # Below WARNING, libraries log the data that passes through them.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "foundation.jobs": {"level": environment.text("LOG_LEVEL", "WARNING").upper()},
        "django": {"level": "ERROR"},
        "axes": {"level": "ERROR"},
        "gunicorn.error": {"propagate": True},
    },
}
