from django.urls import URLPattern

app_name = "disclosure"

urlpatterns: list[URLPattern] = []
api_urlpatterns: list[URLPattern] = []
