"""Each app's urls.py has `urlpatterns` for pages and `api_urlpatterns` for routes under /api/."""

from importlib import import_module
from importlib.util import find_spec

from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.views import SpectacularJSONAPIView

APPS = [import_module(f"{app}.urls") for app in settings.OWN_APPS if find_spec(f"{app}.urls")]

api_urlpatterns = [route for app in APPS for route in getattr(app, "api_urlpatterns", [])]
api_urlpatterns.append(path("schema/", SpectacularJSONAPIView.as_view(), name="schema"))

urlpatterns: list[URLPattern | URLResolver] = [path("", include(app)) for app in APPS]
urlpatterns.append(path("api/", include((api_urlpatterns, "api"))))
