"""The witness's screen: one address, which shows whatever step the interview has reached.

Each button posts a step and gets the next screen in the same reply. The page works without scripts;
static/js/witness.js keeps a step on the device until the server has it.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from foundation.ui.wording import WORDING
from retrieval.interviews import likenesses, pictures, plain, questions, replies, showing, witnessing
from retrieval.interviews.access import DeadLinkError, interview_behind
from retrieval.interviews.answers import CurrentAnswers
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.instructions import INSTRUCTIONS
from retrieval.interviews.models import Answer, Interview
from retrieval.interviews.readback import read_back
from retrieval.interviews.witness_forms import (
    AnswerForm,
    ConfidenceForm,
    DescriptionForm,
    QuestionForm,
    ReplyForm,
    ReplyQuestionForm,
    SentForm,
)

USUAL_QUESTIONS = 22


@login_not_required
@csrf_exempt  # No cookie authorises anything here, and an answer must not fail because one has expired.
def witness_screen(request: HttpRequest, key: str) -> HttpResponse:
    try:
        interview = interview_behind(key)
    except DeadLinkError:
        interview = None
    if request.user.is_authenticated and not (interview and interview.is_mock):
        # However the link came to this browser, the witness must find no staff page open in it.
        logout(request)
    if interview is None:
        return render(request, "witness/dead_link.html", status=403)
    screen = Screen(request, interview, key)
    try:
        return screen.after(request.POST.get("step", ""))
    except InterviewError as refusal:
        return screen.refusing(refusal)


class Screen:
    def __init__(self, request: HttpRequest, interview: Interview, key: str) -> None:
        self.request, self.interview, self.key = request, interview, key
        self.refusal: InterviewError | None = None
        self.came_late = False

    def after(self, step: str) -> HttpResponse:
        steps: dict[str, Callable[[], HttpResponse | None]] = {
            "begin": lambda: witnessing.begin(self.interview),
            "describe": self.describe,
            "reply": self.reply,
            "reopen": self.reopen,
            "practise": self.practise,
            "answer": self.answer,
            "revisit": self.revisit,
            "change": self.change,
            "pause": lambda: witnessing.set_paused(self.interview, True),
            "resume": lambda: witnessing.set_paused(self.interview, False),
            "review": self.review,
            "more": lambda: witnessing.set_checking(self.interview, False),
            "conclude": self.conclude,
            "seal": self.seal,
        }
        return steps.get(step, self.current)() or self.current()

    def refusing(self, refusal: InterviewError) -> HttpResponse:
        self.refusal = refusal
        if self.request.POST.get("step") == "reply":
            # They may have gone back to this question, so it need not be the next one.
            with suppress(InterviewError):
                return self.reopen()
        return self.current()

    def current(self) -> HttpResponse:
        interview = self.interview
        if not interview.is_unfinished:
            return self.show("done")
        if not interview.begun_at:
            return self.show("instructions", instructions=INSTRUCTIONS[interview.instructions_version])
        if not interview.is_described:
            return self.show("description", form=DescriptionForm(is_mock=interview.is_mock))
        if not showing.has_faces(interview):
            return self.show("interrupted")
        if interview.paused_at:
            return self.show("paused", instructions=INSTRUCTIONS[interview.instructions_version])
        if interview.is_checking:
            return self.review()
        answers = CurrentAnswers.of(interview)
        if unanswered := self.replies_due(answers):
            if unanswered[0] == replies.FEATURES and (screen := likenesses.ask_next(interview, answers)):
                return self.show_reply(screen.question, answers, screen=screen)
            return self.show_reply(unanswered[0], answers)
        if not interview.practised_at:
            return self.show("practice")
        question = questions.ask_next(interview, answers)
        return self.show_question(question, answers) if question else self.review()

    def reply_order(self, answers: CurrentAnswers) -> list[str]:
        if not self.interview.has_four_steps:
            return []
        screens = [replies.PICKS_ON[number] for number in sorted(answers.screens)]
        return [*(question.key for question in plain.to_ask(answers.replies)), *screens, replies.FEATURES]

    def replies_due(self, answers: CurrentAnswers) -> list[str]:
        """Screens of likenesses are chosen one at a time, and come before the features."""
        # Comparisons with no plain answer before them were made through the API, which may leave those out.
        order = [] if answers.values and not answers.replies else self.reply_order(answers)
        return [each for each in order if each not in answers.replies and each not in replies.SCREEN_OF]

    def describe(self) -> HttpResponse | None:
        form = DescriptionForm(self.request.POST, is_mock=self.interview.is_mock)
        if not form.is_valid():
            return self.show("description", form=form)
        witnessing.lock_description(self.interview, **form.cleaned_data)
        return None

    def reply(self) -> None:
        self.came_late = witnessing.reply(self.interview, **self.posted(ReplyForm)).is_late

    def reopen(self) -> HttpResponse:
        showing.require_faces(self.interview)
        question, answers = self.posted(ReplyQuestionForm)["question"], CurrentAnswers.of(self.interview)
        if question not in self.reply_order(answers):
            raise InterviewError(_("That question cannot be shown again."))
        number = replies.SCREEN_OF.get(question)
        screen = likenesses.ask_again(self.interview, answers, number) if number else None
        return self.show_reply(question, answers, screen=screen)

    def practise(self) -> HttpResponse | None:
        if self.request.POST.get("value") != Answer.Value.MORE:
            return self.show("practice", tried=self.request.POST.get("value"))
        witnessing.finish_practice(self.interview)
        return None

    def answer(self) -> HttpResponse | None:
        answer = self.posted(AnswerForm)
        self.came_late = witnessing.answer(self.interview, **answer).is_late
        return self.change(after=answer["face"]) if self.request.POST.get("changing") else None

    def revisit(self) -> HttpResponse:
        answers = CurrentAnswers.of(self.interview)
        question = questions.ask_again(self.interview, answers, **self.posted(QuestionForm))
        return self.show_question(question, answers)

    def change(self, after: int | None = None) -> HttpResponse:
        """Go through one attribute's questions again, then return to the read-back."""
        attribute, answers = self.posted(QuestionForm)["attribute"], CurrentAnswers.of(self.interview)
        showable = showing.showable_faces(self.interview)
        later = [face for face in showable if face > (after or 0) and (attribute, face) in answers.values]
        if not later:
            return self.review()
        question = questions.ask_again(self.interview, answers, attribute, later[0])
        return self.show_question(question, answers, changing=True)

    def review(self) -> HttpResponse:
        showing.require_faces(self.interview)
        if self.interview.paused_at:
            witnessing.set_paused(self.interview, False)
        witnessing.set_checking(self.interview, True)
        answers = CurrentAnswers.of(self.interview)
        lines = read_back(self.interview, answers)
        return self.show(
            "review",
            replies=[line for line in lines if line.question],
            comparisons=[(line, uuid4()) for line in lines if line.attribute],
            has_more=bool(self.replies_due(answers)) or questions.has_more(self.interview, answers),
        )

    def conclude(self) -> HttpResponse:
        showing.require_faces(self.interview)
        return self.show("confidence", form=ConfidenceForm())

    def seal(self) -> HttpResponse | None:
        form = ConfidenceForm(self.request.POST)
        if not form.is_valid():
            return self.show("confidence", form=form)
        witnessing.seal(self.interview, confidence=form.cleaned_data["words"], **self.posted(SentForm))
        return None

    def posted(self, form_class: type[forms.Form]) -> dict[str, Any]:
        form = form_class(self.request.POST)
        if not form.is_valid():
            raise InterviewError(_("That did not arrive whole. Please try again."))
        return form.cleaned_data

    def show_reply(
        self, question: str, answers: CurrentAnswers, screen: likenesses.Likenesses | None = None
    ) -> HttpResponse:
        asked = [each.key for each in plain.to_ask(answers.replies)]
        order = self.reply_order(answers)
        # A screen that is shown for the first time is not in the order yet.
        earlier = order[: order.index(question) if question in order else -1]
        context = {
            "reply": question,
            "standing": answers.replies.get(question),
            "earlier_reply": next((each for each in reversed(earlier) if each in answers.replies), None),
        }
        if screen:
            most = {"most_picks": replies.MOST_PICKS, "most_screens": len(replies.PICKS_ON)}
            return self.show("likenesses", screen=screen, **most, **context)
        if question == replies.FEATURES:
            return self.show(
                "features", words=replies.FEATURES_WORDS, features=replies.FEATURE_NAMES, **context
            )
        return self.show(
            "plain",
            question=plain.PLAIN[question],
            done=asked.index(question),
            total=len(asked),
            unseen=plain.UNSEEN_WORDS,
            longest=replies.LONGEST_MARKS,
            **context,
        )

    def show_question(
        self, question: questions.Question, answers: CurrentAnswers, changing: bool = False
    ) -> HttpResponse:
        earlier = list(answers.values)
        if question.answer:
            earlier = earlier[: earlier.index((question.attribute, question.face))]
        is_short = self.interview.form == Interview.Form.SHORT
        return self.show(
            "question",
            question=question,
            standing=question.answer,
            # A short interview's end is not known, so its bar only ever draws nearer to it.
            total=max(USUAL_QUESTIONS, question.done + 3) if is_short else question.at_most,
            wording=WORDING[question.attribute],
            highlight=pictures.highlight(question.attribute),
            close_up=pictures.close_up(question.attribute),
            changing=changing,
            previous=earlier[-1] if earlier else None,
            earlier_reply=replies.FEATURES if replies.FEATURES in answers.replies else None,
            just_skipped=None if question.answer else WORDING.get(answers.just_skipped or ""),
        )

    def show(self, name: str, **context: Any) -> HttpResponse:
        context |= {
            "interview": self.interview,
            "key": self.key,
            "step": name,
            "refusal": self.refusal,
            "came_late": self.came_late,
            "answer_key": uuid4(),
            "as_of": timezone.now().isoformat(),
        }
        return render(self.request, f"witness/{name}.html", context, status=400 if self.refusal else 200)
