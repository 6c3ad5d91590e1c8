from django.urls import path

from records.gallery.urls import GALLERY
from retrieval.searches import api, views

app_name = "searches"

SEARCH = "searches/<int:search_id>/"
CANDIDATE = SEARCH + "candidates/<int:rank>/"

urlpatterns = [
    path("searches/", views.search_list, name="list"),
    path(SEARCH, views.detail, name="detail"),
    path(SEARCH + "ranking.csv", views.export, name="export"),
    path(SEARCH + "replay/", views.check, name="replay"),
    path(CANDIDATE, views.candidate, name="candidate"),
    path(CANDIDATE + "face.jpg", views.portrait, name="portrait"),
    path(GALLERY + "noise/", views.noise_settings, name="noise"),
]
api_urlpatterns = [
    path("searches/", api.SearchList.as_view(), name="searches"),
    path(SEARCH, api.SearchDetail.as_view(), name="search"),
    path(SEARCH + "replay/", api.ReplaySearch.as_view(), name="replay_search"),
    path(CANDIDATE, api.CandidateDetail.as_view(), name="search_candidate"),
    path(GALLERY + "searches/", api.NewSearch.as_view(), name="new_search"),
    path(GALLERY + "noise/", api.NoiseLevels.as_view(), name="noise"),
]
