from django.urls import path

from records.gallery import api, correction_views, custody_views, subject_api, upload_api, upload_views, views

app_name = "gallery"

GALLERY = "galleries/<int:gallery_id>/"
SUBJECT = GALLERY + "subjects/<int:subject_id>/"
UPLOAD, UPLOAD_API = (GALLERY + f"{word}/<int:enrolment_id>/" for word in ("enrol", "enrolments"))

urlpatterns = [
    path("galleries/", views.gallery_list, name="list"),
    path("galleries/new/", views.new_gallery, name="new"),
    path(GALLERY, views.gallery_detail, name="detail"),
    path(GALLERY + "settings/", views.gallery_settings, name="settings"),
    path(GALLERY + "settings/pack/", views.choose_pack, name="pack"),
    path(GALLERY + "custodians/", custody_views.custodian_list, name="custodians"),
    path(GALLERY + "custodians/<int:user_id>/remove/", custody_views.end_custody, name="end_custody"),
    path(GALLERY + "delete/", views.delete_gallery, name="delete"),
    path(GALLERY + "enrol/", upload_views.enrol, name="enrol"),
    path(UPLOAD, upload_views.enrolment_report, name="enrolment"),
    path(UPLOAD + "columns/", upload_views.change_layout, name="enrolment_layout"),
    path(UPLOAD + "apply/", upload_views.apply_enrolment, name="apply_enrolment"),
    path(UPLOAD + "discard/", upload_views.discard_enrolment, name="discard_enrolment"),
    path(GALLERY + "held/", correction_views.held_list, name="held"),
    path(GALLERY + "duplicates/", correction_views.duplicate_list, name="duplicates"),
    path(GALLERY + "duplicates/<int:flag_id>/", correction_views.resolve_duplicate, name="resolve_duplicate"),
    path(SUBJECT, views.subject_detail, name="subject"),
    path(SUBJECT + "edit/", correction_views.edit_subject, name="edit"),
    path(SUBJECT + "role/", correction_views.change_role, name="role"),
    path(SUBJECT + "photos/", correction_views.correct_photos, name="photos"),
    path(SUBJECT + "unmerge/", correction_views.undo_merge, name="unmerge"),
    path(SUBJECT + "face.jpg", views.subject_portrait, name="portrait"),
    path("photos/<uuid:photo_id>.jpg", views.photo_portrait, name="photo"),
]
api_urlpatterns = [
    path("galleries/", api.GalleryList.as_view(), name="galleries"),
    path(GALLERY, api.GalleryDetail.as_view(), name="gallery"),
    path(GALLERY + "custodians/", custody_views.CustodianList.as_view(), name="custodians"),
    path(GALLERY + "custodians/<int:user_id>/", custody_views.CustodianDetail.as_view(), name="custodian"),
    path(GALLERY + "subjects/", subject_api.SubjectList.as_view(), name="subjects"),
    path(SUBJECT, subject_api.SubjectDetail.as_view(), name="subject"),
    path(SUBJECT + "role/", subject_api.SubjectRole.as_view(), name="subject_role"),
    path(SUBJECT + "photos/<uuid:photo_id>/", subject_api.PhotoRemoval.as_view(), name="subject_photo"),
    path(SUBJECT + "move/", subject_api.PhotoMove.as_view(), name="subject_move"),
    path(SUBJECT + "split/", subject_api.SubjectSplit.as_view(), name="subject_split"),
    path(SUBJECT + "merge/", subject_api.SubjectMerge.as_view(), name="subject_merge"),
    path(SUBJECT + "unmerge/", subject_api.SubjectUnmerge.as_view(), name="subject_unmerge"),
    path(GALLERY + "held-photos/", subject_api.HeldPhotoList.as_view(), name="held_photos"),
    path(GALLERY + "enrolments/", upload_api.Enrolments.as_view(), name="enrolments"),
    path(UPLOAD_API, upload_api.EnrolmentDetail.as_view(), name="enrolment"),
    path(UPLOAD_API + "apply/", upload_api.EnrolmentApplication.as_view(), name="apply_enrolment"),
    path(UPLOAD_API + "files/", upload_api.EnrolmentReport.as_view(), name="enrolment_files"),
    path(GALLERY + "duplicates/", subject_api.DuplicateList.as_view(), name="duplicates"),
    path(
        GALLERY + "duplicates/<int:flag_id>/decision/",
        subject_api.DuplicateDecision.as_view(),
        name="duplicate",
    ),
]
