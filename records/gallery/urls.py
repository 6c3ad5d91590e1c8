from django.urls import path

from records.gallery import api, custody_views, views

app_name = "gallery"

GALLERY = "galleries/<int:gallery_id>/"

urlpatterns = [
    path("galleries/", views.gallery_list, name="list"),
    path("galleries/new/", views.new_gallery, name="new"),
    path(GALLERY, views.gallery_detail, name="detail"),
    path(GALLERY + "settings/", views.gallery_settings, name="settings"),
    path(GALLERY + "settings/pack/", views.choose_pack, name="pack"),
    path(GALLERY + "custodians/", custody_views.custodian_list, name="custodians"),
    path(GALLERY + "custodians/<int:user_id>/remove/", custody_views.end_custody, name="end_custody"),
    path(GALLERY + "enrol/", views.enrol, name="enrol"),
    path(GALLERY + "enrol/<int:enrolment_id>/", views.enrolment_report, name="enrolment"),
    path(GALLERY + "duplicates/", views.duplicate_list, name="duplicates"),
    path(GALLERY + "duplicates/<int:flag_id>/", views.resolve_duplicate, name="resolve_duplicate"),
    path(GALLERY + "subjects/<int:subject_id>/", views.subject_detail, name="subject"),
    path(GALLERY + "subjects/<int:subject_id>/face.jpg", views.subject_portrait, name="portrait"),
    path("photos/<uuid:photo_id>.jpg", views.photo_portrait, name="photo"),
]
api_urlpatterns = [
    path("galleries/", api.GalleryList.as_view(), name="galleries"),
    path(GALLERY, api.GalleryDetail.as_view(), name="gallery"),
    path(GALLERY + "custodians/", custody_views.CustodianList.as_view(), name="custodians"),
    path(GALLERY + "custodians/<int:user_id>/", custody_views.CustodianDetail.as_view(), name="custodian"),
    path(GALLERY + "subjects/", api.SubjectList.as_view(), name="subjects"),
    path(GALLERY + "enrolments/", api.Enrolments.as_view(), name="enrolments"),
    path(
        GALLERY + "enrolments/<int:enrolment_id>/files/",
        api.EnrolmentReport.as_view(),
        name="enrolment_files",
    ),
    path(GALLERY + "duplicates/", api.DuplicateList.as_view(), name="duplicates"),
    path(GALLERY + "duplicates/<int:flag_id>/decision/", api.DuplicateDecision.as_view(), name="duplicate"),
]
