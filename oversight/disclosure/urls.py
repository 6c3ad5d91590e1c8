from django.urls import path

from oversight.disclosure import api, views

app_name = "disclosure"

CASE = "cases/<int:case_id>/"

urlpatterns = [
    path(CASE + "disclosure/", views.bundle_list, name="bundles"),
    path(CASE + "disclosure/download/", views.download, name="download"),
]
api_urlpatterns = [
    path(CASE + "bundles/", api.Bundles.as_view(), name="bundles"),
    path(CASE + "bundles/replays/", api.Replays.as_view(), name="bundle_replays"),
]
