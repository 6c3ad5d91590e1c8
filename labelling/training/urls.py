from django.urls import path

from labelling.training import api, views
from records.gallery.urls import GALLERY

app_name = "training"

urlpatterns = [
    path(GALLERY + "training/", views.run_list, name="runs"),
    path(GALLERY + "training/start/", views.retrain, name="retrain"),
    path(GALLERY + "training/<int:run_id>/publish/", views.publish, name="publish"),
    path(GALLERY + "training/signatures.csv", views.export_signatures, name="signatures"),
]
api_urlpatterns = [
    path(GALLERY + "runs/", api.RunList.as_view(), name="runs"),
    path(GALLERY + "runs/<int:run_id>/publish/", api.PublishRun.as_view(), name="publish_run"),
    path(GALLERY + "subjects/<int:subject_id>/signature/", api.SubjectSignature.as_view(), name="signature"),
]
