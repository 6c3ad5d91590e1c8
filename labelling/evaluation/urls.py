from django.urls import URLPattern

app_name = "evaluation"

urlpatterns: list[URLPattern] = []
api_urlpatterns: list[URLPattern] = []
