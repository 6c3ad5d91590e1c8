from django.urls import URLPattern

app_name = "aggregation"

urlpatterns: list[URLPattern] = []
api_urlpatterns: list[URLPattern] = []
