import re
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def test_every_link_in_the_docs_leads_to_a_file():
    broken = [
        f"{page.relative_to(CHECKOUT)}: {target}"
        for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
        if not (page.parent / target).exists()
    ]
    assert not broken
