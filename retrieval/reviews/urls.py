from django.urls import path

from retrieval.reviews import api, views

app_name = "reviews"

CANDIDATE = "searches/<int:search_id>/candidates/<int:rank>/"

urlpatterns = [
    path("cases/<int:case_id>/", views.case_detail, name="case"),
    path("cases/<int:case_id>/reviews/", views.short_list, name="list"),
    path(CANDIDATE + "reviews/", views.candidate_detail, name="candidate"),
    path(CANDIDATE + "photos/<int:number>.jpg", views.candidate_photo, name="photo"),
]
api_urlpatterns = [
    path("cases/<int:case_id>/reviews/", api.CaseReviews.as_view(), name="case_reviews"),
    path("cases/<int:case_id>/short-list/", api.ShortList.as_view(), name="short_list"),
    path("cases/<int:case_id>/joint-searches/", api.JointSearches.as_view(), name="joint_searches"),
    path(CANDIDATE + "reviews/", api.Reviews.as_view(), name="candidate_reviews"),
    path(CANDIDATE + "leads/", api.Leads.as_view(), name="candidate_leads"),
]
