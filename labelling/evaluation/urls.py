from django.urls import path

from labelling.evaluation import access, api, views
from records.gallery.urls import GALLERY

app_name = "evaluation"

ALL = GALLERY + "evaluations/"
ONE = ALL + "<int:evaluation_id>/"

urlpatterns = [
    path(ALL, views.evaluation_list, name="list"),
    path(ONE, views.evaluation_detail, name="detail"),
    path(ONE + "delete/", views.delete, name="delete"),
    path(ONE + "<slug:name>.csv", access.table_download, name="table"),
]
api_urlpatterns = [
    path(ALL, api.EvaluationList.as_view(), name="evaluations"),
    path(ONE, api.EvaluationDetail.as_view(), name="evaluation"),
    path(ONE + "<slug:name>.csv", api.EvaluationTable.as_view(), name="evaluation_table"),
]
