"""Refusing a statement that is not in English, the only language that the reader has been checked on."""

from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from semface_core.errors import RefusedInputError
from semface_core.words.spelling import is_english
from semface_core.words.tokens import Tokens
from semface_core.words.vocabulary import Kind, data_file

LEAST_KNOWN_SHARE = 0.5
"""With more of its words in the vocabulary than this, a text is English however it is spelt."""
LEAST_CONFIDENCE = 0.3


@cache
def _identifier() -> tuple[LanguageIdentifier, dict[str, str]]:
    names = data_file("languages.toml")
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(names))
    return identifier, names


def require_english(text: str, tokens: Tokens) -> None:
    """The identifier mistakes terse or misspelt English, so it is asked only where most words are strange."""
    words = [token for token in tokens if token.text[0].isalpha() and token.kind is not Kind.QUANTITY]
    strange = [token for token in words if token.left_out == "unknown"]
    if len(strange) <= len(words) * (1 - LEAST_KNOWN_SHARE) or all(
        is_english(token.text) for token in strange
    ):
        return
    identifier, names = _identifier()
    code, confidence = identifier.classify(text)
    is_latin = any(token.text.isascii() for token in strange)
    if code != "en" and (confidence >= LEAST_CONFIDENCE or not is_latin):
        raise RefusedInputError(
            f"The statement seems to be in {names[code]}. Only English has been checked, "
            "so please give an English translation."
        )
