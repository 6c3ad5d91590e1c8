"""The witness's screen: one address, which shows whatever step the interview has reached.

Each button posts a step and gets the next screen in the same reply. The page works without scripts;
static/js/witness.js keeps a step on the device until the server has it.
"""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from foundation.ui.wording import WORDING
from retrieval.interviews import pictures, questions, witnessing
from retrieval.interviews.access import DeadLinkError, interview_behind
from retrieval.interviews.answers import CurrentAnswers
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.instructions import INSTRUCTIONS
from retrieval.interviews.models import Answer, Interview
from retrieval.interviews.readback import read_back
from retrieval.interviews.witness_forms import AnswerForm, ConfidenceForm, DescriptionForm, QuestionForm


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

    def after(self, step: str) -> HttpResponse:
        steps: dict[str, Callable[[], HttpResponse | None]] = {
            "begin": lambda: witnessing.begin(self.interview),
            "describe": self.describe,
            "practise": self.practise,
            "answer": self.answer,
            "revisit": self.revisit,
            "change": self.change,
            "pause": lambda: witnessing.set_paused(self.interview, True),
            "resume": lambda: witnessing.set_paused(self.interview, False),
            "review": self.review,
            "conclude": self.conclude,
            "seal": self.seal,
        }
        return steps.get(step, self.current)() or self.current()

    def refusing(self, refusal: InterviewError) -> HttpResponse:
        self.refusal = refusal
        return self.current()

    def current(self) -> HttpResponse:
        interview = self.interview
        if not interview.is_unfinished:
            return self.show("done")
        if not interview.begun_at:
            return self.show("instructions", instructions=INSTRUCTIONS[interview.instructions_version])
        if not interview.is_described:
            return self.show("description", form=DescriptionForm(is_mock=interview.is_mock))
        if interview.paused_at:
            return self.show("paused", instructions=INSTRUCTIONS[interview.instructions_version])
        if not interview.practised_at:
            return self.show("practice")
        answers = CurrentAnswers.of(interview)
        question = questions.ask_next(interview, answers)
        return self.show_question(question, answers) if question else self.review()

    def describe(self) -> HttpResponse | None:
        form = DescriptionForm(self.request.POST, is_mock=self.interview.is_mock)
        if not form.is_valid():
            return self.show("description", form=form)
        witnessing.lock_description(self.interview, **form.cleaned_data)
        return None

    def practise(self) -> HttpResponse:
        if self.request.POST.get("value") != Answer.Value.MORE:
            return self.show("practice", tried=self.request.POST.get("value"))
        witnessing.finish_practice(self.interview)
        return self.show("ready")

    def answer(self) -> HttpResponse | None:
        answer = self.posted(AnswerForm)
        witnessing.answer(self.interview, **answer)
        return self.change(after=answer["face"]) if self.request.POST.get("changing") else None

    def revisit(self) -> HttpResponse:
        answers = CurrentAnswers.of(self.interview)
        question = questions.ask_again(self.interview, answers, **self.posted(QuestionForm))
        return self.show_question(question, answers)

    def change(self, after: int | None = None) -> HttpResponse:
        """Go through one attribute's questions again, then return to the read-back."""
        attribute, answers = self.posted(QuestionForm)["attribute"], CurrentAnswers.of(self.interview)
        showable = questions.showable_faces(self.interview)
        later = [face for face in showable if face > (after or 0) and (attribute, face) in answers.values]
        if not later:
            return self.review()
        question = questions.ask_again(self.interview, answers, attribute, later[0])
        return self.show_question(question, answers, changing=True)

    def review(self) -> HttpResponse:
        questions.require_comparing(self.interview)
        if self.interview.paused_at:
            witnessing.set_paused(self.interview, False)
        answers = CurrentAnswers.of(self.interview)
        lines = [(line, uuid4()) for line in read_back(self.interview, answers)]
        return self.show("review", lines=lines, has_more=questions.has_more(self.interview, answers))

    def conclude(self) -> HttpResponse:
        questions.require_comparing(self.interview)
        return self.show("confidence", form=ConfidenceForm())

    def seal(self) -> HttpResponse | None:
        form = ConfidenceForm(self.request.POST)
        if not form.is_valid():
            return self.show("confidence", form=form)
        witnessing.seal(self.interview, confidence=form.cleaned_data["words"])
        return None

    def posted(self, form_class: type[forms.Form]) -> dict[str, Any]:
        form = form_class(self.request.POST)
        if not form.is_valid():
            raise InterviewError(_("That did not arrive whole. Please try again."))
        return form.cleaned_data

    def show_question(
        self, question: questions.Question, answers: CurrentAnswers, changing: bool = False
    ) -> HttpResponse:
        earlier = list(answers.values)
        if question.answer:
            earlier = earlier[: earlier.index((question.attribute, question.face))]
        return self.show(
            "question",
            question=question,
            wording=WORDING[question.attribute],
            highlight=pictures.highlight(question.attribute),
            close_up=pictures.close_up(question.attribute),
            answer_key=uuid4(),
            changing=changing,
            previous=earlier[-1] if earlier else None,
            just_skipped=None if question.answer else WORDING.get(answers.just_skipped or ""),
        )

    def show(self, name: str, **context: Any) -> HttpResponse:
        context |= {"interview": self.interview, "key": self.key, "step": name, "refusal": self.refusal}
        return render(self.request, f"witness/{name}.html", context, status=400 if self.refusal else 200)
