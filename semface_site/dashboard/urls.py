from django.urls import path

from semface_site.dashboard import views

app_name = "dashboard"

urlpatterns = [
    path("", views.home, name="home"),
    path("api/", views.api_reference, name="api"),
]
