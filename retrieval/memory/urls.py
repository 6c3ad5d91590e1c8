from django.urls import URLPattern

app_name = "memory"

urlpatterns: list[URLPattern] = []
api_urlpatterns: list[URLPattern] = []
