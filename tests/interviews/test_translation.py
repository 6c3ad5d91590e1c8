import re
import uuid

from django.utils import translation
from django.utils.html import strip_tags

from retrieval.interviews import plain
from tests.interviews.support import ACCOUNT, respondent


def test_every_word_that_a_witness_reads_is_translatable(gallery, investigator, monkeypatch):
    # Django offers no hook for a pseudo-locale, short of compiling a catalogue.
    monkeypatch.setattr(translation._trans, "gettext", lambda message: f"⟦{message}⟧")
    newcomer = respondent(gallery, investigator)

    def reply(question, value):
        return newcomer.press("reply", key=uuid.uuid4(), question=question, value=value)

    pages = [
        newcomer.press(""),
        newcomer.press("begin"),
        newcomer.press("describe"),
        newcomer.press("describe", **ACCOUNT),
        *(reply(key, "unseen") for key in plain.PLAIN),
        reply("likeness-1", ""),
        reply("likeness-1", "none"),
        newcomer.press("reply", key=uuid.uuid4(), question="features", given="nose"),
        newcomer.press("practise", value="less"),
        newcomer.press("practise", value="more"),
    ]
    question = pages[-1].context["question"]
    first = {"attribute": question.attribute, "face": question.face}
    pages += [
        newcomer.press("answer", key=uuid.uuid4(), value="more", **first),
        newcomer.press("revisit", **first),
        newcomer.press("answer"),
        newcomer.press("pause"),
        newcomer.press("review"),
        newcomer.press("conclude"),
        newcomer.press("seal", words="Sure"),
        newcomer.client.get("/witness/unknown/"),
    ]
    for page in pages:
        text = " ".join([strip_tags(page.text), *re.findall(r'(?:alt|aria-label)="([^"]*)"', page.text)])
        while "⟦" in text:
            text = re.sub("⟦[^⟦⟧]*⟧", "", text)
        assert re.findall("[A-Za-z]+", text) == ["SemFace"]
