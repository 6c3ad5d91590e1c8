from django.urls import path

from retrieval.interviews import api, screen, views, witness_api

app_name = "interviews"

INTERVIEW = "interviews/<int:interview_id>/"
WITNESS = "witness/<slug:key>/"

urlpatterns = [
    path("interviews/", views.interview_list, name="list"),
    path("interviews/new/", views.new_interview, name="new"),
    path("interviews/statement/", views.new_statement, name="statement"),
    path(INTERVIEW, views.interview_detail, name="detail"),
    path(INTERVIEW + "hand-over/", views.hand_over, name="hand_over"),
    path(INTERVIEW + "abandon/", views.abandon, name="abandon"),
    path(WITNESS, screen.witness_screen, name="witness"),
]
api_urlpatterns = [
    path("interviews/", api.InterviewList.as_view(), name="interviews"),
    path("statements/", api.EnterStatement.as_view(), name="statements"),
    path(INTERVIEW, api.InterviewDetail.as_view(), name="interview"),
    path(INTERVIEW + "link/", api.WitnessLink.as_view(), name="interview_link"),
    path(INTERVIEW + "abandon/", api.AbandonInterview.as_view(), name="interview_abandon"),
    path(INTERVIEW + "searches/", api.RankInterview.as_view(), name="interview_searches"),
    path(WITNESS, witness_api.State.as_view(), name="witness"),
    path(WITNESS + "begin/", witness_api.Begin.as_view(), name="witness_begin"),
    path(WITNESS + "description/", witness_api.Describe.as_view(), name="witness_description"),
    path(WITNESS + "plain-questions/", witness_api.PlainQuestions.as_view(), name="witness_plain_questions"),
    path(WITNESS + "likenesses/", witness_api.AskLikenesses.as_view(), name="witness_likenesses"),
    path(WITNESS + "replies/", witness_api.Replies.as_view(), name="witness_replies"),
    path(WITNESS + "question/", witness_api.Ask.as_view(), name="witness_question"),
    path(WITNESS + "answers/", witness_api.Answers.as_view(), name="witness_answers"),
    path(WITNESS + "read-back/", witness_api.ReadBack.as_view(), name="witness_read_back"),
    path(WITNESS + "pause/", witness_api.Pause.as_view(), name="witness_pause"),
    path(WITNESS + "seal/", witness_api.Seal.as_view(), name="witness_seal"),
]
