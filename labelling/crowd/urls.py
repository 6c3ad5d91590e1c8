from django.urls import URLPattern

app_name = "crowd"

urlpatterns: list[URLPattern] = []
api_urlpatterns: list[URLPattern] = []
