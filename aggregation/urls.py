from django.urls import path

from aggregation import api, views
from aggregation.people import FRAME_EDITS

app_name = "aggregation"

VIDEO = "videos/<int:video_id>/"
PERSON = VIDEO + "people/<int:number>/"
FACE = VIDEO + "faces/<uuid:face_id>.jpg"
LOOKUP = VIDEO + "lookups/<int:lookup_id>/"

urlpatterns = [
    path("videos/", views.video_list, name="list"),
    path(VIDEO, views.video_detail, name="video"),
    path(VIDEO + "delete/", views.delete_video, name="delete"),
    path(VIDEO + "merge/", views.merge_people, name="merge"),
    path(VIDEO + "picture/", views.correct_picture, name="picture"),
    path(VIDEO + "clock/", views.set_clock, name="clock"),
    path(VIDEO + "preview.mp4", views.preview, name="preview"),
    path(FACE, views.face_picture, name="face"),
    path(LOOKUP, views.lookup_detail, name="lookup"),
    path(LOOKUP + "replay/", views.replay_lookup, name="replay"),
    path(PERSON, views.person_detail, name="person"),
    path(PERSON + "frames/", views.edit_frames, name="frames"),
    path(PERSON + "keep/", views.keep_person, name="keep"),
]
api_urlpatterns = [
    path("videos/", api.Videos.as_view(), name="videos"),
    path(VIDEO, api.VideoDetail.as_view(), name="video"),
    path(VIDEO + "people/", api.People.as_view(), name="video_people"),
    path(VIDEO + "merge/", api.Merge.as_view(), name="video_merge"),
    path(VIDEO + "picture/", api.Picture.as_view(), name="video_picture"),
    path(VIDEO + "clock/", api.Clock.as_view(), name="video_clock"),
    path(VIDEO + "likely-merges/", api.LikelyMerges.as_view(), name="video_likely_merges"),
    path(VIDEO + "rank/", api.NewDescriptionRanking.as_view(), name="video_rank"),
    path(FACE, api.FramePicture.as_view(), name="video_face"),
    path(LOOKUP, api.LookupDetail.as_view(), name="video_lookup"),
    path(LOOKUP + "replay/", api.LookupReplay.as_view(), name="video_replay"),
    path(PERSON, api.PersonDetail.as_view(), name="video_person"),
    path(PERSON + "frames/", api.Frames.as_view(), name="video_frames"),
    path(PERSON + "lookups/", api.NewLookup.as_view(), name="video_look_up"),
    *(
        path(f"{PERSON}{edit}/", api.EditFrames.as_view(edit=edit), name=f"video_{edit}")
        for edit in FRAME_EDITS
    ),
]
