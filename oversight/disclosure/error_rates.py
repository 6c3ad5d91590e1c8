"""Measured error rates, quoted from the pages that publish them so that the two never differ."""

import re

from django.conf import settings

EXCERPT = re.compile(r"<!-- disclosure: (\w+) -->(.*?)<!-- /disclosure -->", re.DOTALL)


def published(topic: str) -> list[dict[str, str]]:
    """What docs/benchmarks marks for a kind of search, as Markdown."""
    return [
        {"source": f"docs/benchmarks/{page.name}", "markdown": text.strip()}
        for page in sorted((settings.ASSETS / "docs" / "benchmarks").glob("*.md"))
        for marked, text in EXCERPT.findall(page.read_text(encoding="utf-8"))
        if marked == topic
    ]
