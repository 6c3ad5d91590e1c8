from django.urls import path

from foundation.jobs import api, views

app_name = "jobs"

urlpatterns = [
    path("jobs/<uuid:job_id>/cancel/", views.cancel, name="cancel"),
    path("jobs/<uuid:job_id>/retry/", views.retry, name="retry"),
]
api_urlpatterns = [path("jobs/<uuid:job_id>/", api.JobDetail.as_view(), name="job")]
