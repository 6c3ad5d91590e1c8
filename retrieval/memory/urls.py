from django.urls import path

from records.gallery.urls import GALLERY
from retrieval.memory import participant_views, views

app_name = "memory"

STUDIES = GALLERY + "memory/"
STUDY = STUDIES + "<int:study_id>/"

urlpatterns = [
    path(STUDIES, views.study_list, name="list"),
    path(STUDIES + "new/", views.new_study, name="new"),
    path(STUDIES + "try/", participant_views.try_demo, name="try"),
    path(STUDY, views.study_detail, name="study"),
    path(STUDY + "open/", views.set_open, name="set_open"),
    path(STUDY + "adopt/", views.adopt_noise, name="adopt"),
    path(STUDY + "trials.csv", views.export, {"table": "trials"}, name="trials"),
    path(STUDY + "answers.csv", views.export, {"table": "answers"}, name="answers"),
    path(STUDY + "replies.csv", views.export, {"table": "replies"}, name="replies"),
    path("memory/join/<slug:study_key>/", participant_views.join, name="join"),
    path("memory/trial/<slug:key>/", participant_views.trial_screen, name="trial"),
]
