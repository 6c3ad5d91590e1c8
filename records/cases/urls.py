from django.urls import path

from records.cases import api, views

app_name = "cases"

CASE = "cases/<int:case_id>/"
CONFIRMATION = CASE + "people/<int:user_id>/confirmation/"
WITHDRAWAL = CASE + "authorisations/<int:authorisation_id>/withdrawal/"

urlpatterns = [
    path("cases/", views.case_list, name="list"),
    path("cases/new/", views.new_case, name="new"),
    path(CASE + "state/", views.change_state, name="state"),
    path(CASE + "people/", views.assign, name="assign"),
    path(CASE + "people/<int:user_id>/remove/", views.unassign, name="unassign"),
    path(CONFIRMATION, views.confirm_access, name="confirm_access"),
    path(CASE + "authorisations/new/", views.authorise, name="authorise"),
    path(WITHDRAWAL, views.withdraw, name="withdraw"),
]
api_urlpatterns = [
    path("cases/", api.CaseList.as_view(), name="cases"),
    path(CASE, api.CaseDetail.as_view(), name="case"),
    path(CASE + "people/", api.AssignmentList.as_view(), name="case_people"),
    path(CASE + "people/<int:user_id>/", api.AssignmentDetail.as_view(), name="case_person"),
    path(CONFIRMATION, api.AccessConfirmation.as_view(), name="access_confirmation"),
    path(CASE + "authorisations/", api.AuthorisationList.as_view(), name="authorisations"),
    path(WITHDRAWAL, api.AuthorisationWithdrawal.as_view(), name="authorisation_withdrawal"),
]
