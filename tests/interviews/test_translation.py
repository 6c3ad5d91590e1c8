import re
import uuid

from django.utils import translation
from django.utils.html import strip_tags

from tests.interviews.support import ACCOUNT


def test_every_word_that_a_witness_reads_is_translatable(newcomer, monkeypatch):
    # Django offers no hook for a pseudo-locale, short of compiling a catalogue.
    monkeypatch.setattr(translation._trans, "gettext", lambda message: f"⟦{message}⟧")
    first = {"attribute": newcomer.interview.attributes[0], "face": 1}
    pages = [
        newcomer.press(""),
        newcomer.press("begin"),
        newcomer.press("describe"),
        newcomer.press("describe", **ACCOUNT),
        newcomer.press("practise", value="less"),
        newcomer.press("practise", value="more"),
        newcomer.press("continue"),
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
