"""Write figures to their one data file, and from it into the pages that show them.

A page shows a table between `<!-- figures: NAME -->` and `<!-- /figures -->`.
`python -m benchmarks.publishing` fills those in again without measuring anything.
"""

import json
import re
from dataclasses import asdict
from pathlib import Path

from semface_core import figures
from semface_core.figures import Table

CHECKOUT = Path(__file__).resolve().parents[1]
SHOWN = re.compile(r"(<!-- figures: ([\w-]+) -->).*?(<!-- /figures -->)", re.DOTALL)


def publish(name: str, table: Table) -> None:
    print(table.markdown, end="\n\n", flush=True)
    tables = {key: asdict(each) for key, each in sorted((figures.published() | {name: table}).items())}
    figures.FILE.write_text(json.dumps(tables, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    refresh_pages()


def outdated_pages() -> dict[Path, str]:
    """The pages that differ from the data file, and what each should say."""
    tables = figures.published()

    def filled(place: re.Match[str]) -> str:
        return f"{place[1]}\n{tables[place[2]].markdown}\n{place[3]}" if place[2] in tables else place[0]

    pages = {
        page: page.read_text("utf-8") for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]
    }
    return {page: due for page, text in pages.items() if (due := SHOWN.sub(filled, text)) != text}


def refresh_pages() -> None:
    for page, text in outdated_pages().items():
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    refresh_pages()
