from django.urls import URLPattern

app_name = "interviews"

urlpatterns: list[URLPattern] = []
api_urlpatterns: list[URLPattern] = []
