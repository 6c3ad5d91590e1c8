"""Django OAuth Toolkit as an OpenID Connect provider. Its arguments are a port and a folder for its data.

Its sign-in page takes any name, with the claims that the person is to have.
"""

import json
import sys
from wsgiref.simple_server import make_server

import django
from django.conf import settings
from jwcrypto.jwk import JWK

PORT, FOLDER = int(sys.argv[1]), sys.argv[2]
settings.configure(
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    LOGIN_URL="/login/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{FOLDER}/provider.sqlite3"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
    SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RSA_PRIVATE_KEY": JWK.generate(kty="RSA", size=2048).export_to_pem(True, None).decode(),
        "SCOPES": dict.fromkeys(("openid", "profile", "email"), ""),
        "OAUTH2_VALIDATOR_CLASS": "__main__.Validator",
    },
)
django.setup()

from django.contrib import auth  # noqa: E402
from django.core.handlers.wsgi import WSGIHandler  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.http import HttpResponse  # noqa: E402
from django.shortcuts import redirect  # noqa: E402
from django.urls import include, path  # noqa: E402
from oauth2_provider.models import Application  # noqa: E402
from oauth2_provider.oauth2_validators import OAuth2Validator  # noqa: E402

CLAIMS = {}


class Validator(OAuth2Validator):
    oidc_claim_scope = None

    def get_additional_claims(self, request):
        return CLAIMS[request.user.username]


def login(request):
    if request.method == "GET":
        return HttpResponse("Who are you?")
    CLAIMS[request.POST["name"]] = json.loads(request.POST["claims"])
    auth.login(request, auth.get_user_model().objects.get_or_create(username=request.POST["name"])[0])
    return redirect(request.GET["next"])


urlpatterns = [path("login/", login), path("", include("oauth2_provider.urls"))]
call_command("migrate", verbosity=0)
Application.objects.create(
    client_id="semface",
    client_secret="secret",
    client_type="confidential",
    authorization_grant_type="authorization-code",
    redirect_uris="http://testserver/sign-in/provider/return/",
    algorithm="RS256",
    skip_authorization=True,
)
make_server("127.0.0.1", PORT, WSGIHandler()).serve_forever()
