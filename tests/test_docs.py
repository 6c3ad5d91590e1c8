import re
from pathlib import Path

from benchmarks.publishing import SHOWN, outdated_pages
from semface_core import figures

CHECKOUT = Path(__file__).resolve().parents[1]


def test_every_link_in_the_docs_leads_to_a_file():
    broken = [
        f"{page.relative_to(CHECKOUT)}: {target}"
        for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
        if not (page.parent / target).exists()
    ]
    assert not broken


def test_the_docs_show_the_figures_that_bundles_quote():
    tables = figures.published()
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]
    assert {name for page in pages for _, name, _ in SHOWN.findall(page.read_text("utf-8"))} == set(tables)
    assert not outdated_pages(), "Run python -m benchmarks.publishing"
    assert {"description", "comparisons", "paper", "identity"} <= {
        kind for each in tables.values() for kind in each.quoted_for
    }
