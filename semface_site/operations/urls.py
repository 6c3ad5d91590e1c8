from django.urls import path

from semface_site.operations import views

app_name = "operations"

urlpatterns = [
    path("health/", views.health, name="health"),
    path("health/all/", views.health_of_all, name="health_of_all"),
    path("metrics/", views.metrics, name="metrics"),
]
