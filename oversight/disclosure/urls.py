from django.urls import path

from oversight.disclosure import api, summary_views, views

app_name = "disclosure"

CASE = "cases/<int:case_id>/"

urlpatterns = [
    path(CASE + "report/", summary_views.report, name="summary"),
    path(CASE + "disclosure/", views.bundle_list, name="bundles"),
    path(CASE + "disclosure/download/", views.download, name="download"),
]
api_urlpatterns = [
    path(CASE + "report/", summary_views.Summary.as_view(), name="case_summary"),
    path(CASE + "sign-offs/", summary_views.SignOffs.as_view(), name="sign_offs"),
    path(CASE + "bundles/", api.Bundles.as_view(), name="bundles"),
    path(CASE + "bundles/replays/", api.Replays.as_view(), name="bundle_replays"),
]
