"""Reading the site's rendered pages, to find which other pages an edit to one of them affects."""

import html
import re
from dataclasses import dataclass
from hashlib import sha1
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from mlcore.project.files import get_state_directory, read_json, read_text

_TITLE_OR_SIDEBAR = re.compile(
    r'(?s)<title>.*?</title>|<h1.*?</h1>|<nav id="quarto-sidebar".*?</nav>'
)


def get_page_path(chapter: str) -> str:
    """Return the path of the HTML page of `chapter`, relative to the site."""
    return Path(chapter).with_suffix(".html").as_posix()


def read_page_html(build_directory: Path, chapter: str) -> str:
    """Return the HTML of `chapter` in `build_directory`, or "" if it has not been rendered."""
    path = build_directory / get_page_path(chapter)
    return read_text(path) if path.is_file() else ""


def get_filter_record_path(root: Path, kind: str, chapter: str) -> Path:
    """Return the JSON file in `root` where the theme's filters record `kind` for `chapter`."""
    return get_state_directory(root) / kind / f"{sha1(chapter.encode()).hexdigest()}.json"


def find_local_links(page_html: str, attribute: str = "href|src") -> set[str]:
    """Return the local paths in `page_html`, from the attributes that match `attribute`."""
    urls = re.findall(rf'<\w[^<>]*? (?:{attribute})="([^"#?]+)', page_html)
    return {unquote(html.unescape(url)) for url in urls if not re.match(r"\w+:|//", url)}


@dataclass(frozen=True)
class PageSignature:
    """The parts of a page on which the rest of the site can depend.

    Attributes:
        titles: The title and sidebar elements. Every page's navigation shows their text.
        citations: The citation attributes, which determine the bibliography.
        anchors: Each anchor's id and number, in order, which determine what a reference prints.
        resources: The local files that the page uses, except pages and its own figures.
    """

    titles: list[str]
    citations: list[str]
    anchors: list[tuple[str, str]]
    resources: set[str]

    @classmethod
    def from_page(cls, build_directory: Path, chapter: str) -> Self:
        """Return the signature of the page of `chapter` in `build_directory`."""
        page_html = read_page_html(build_directory, chapter)
        figure_prefix = f"{Path(chapter).stem}_files/figure-"
        elements = re.findall(r'<(\w+) id="([^"]+)"([^>]*)>', page_html)
        return cls(
            titles=_TITLE_OR_SIDEBAR.findall(page_html),
            citations=re.findall(r'data-cites="[^"]*"|id="refs"', page_html),
            anchors=[
                (anchor, "".join(re.findall(r'data-number="[^"]*"', attributes)))
                for tag, anchor, attributes in elements
                if tag == "section" or re.match(r"[a-z]+-(?!.*\d{4})", anchor)
            ],
            resources={
                path
                for path in find_local_links(page_html)
                if not path.endswith(".html") and not path.startswith(figure_prefix)
            },
        )

    def requires_full_render(self, previous: PageSignature) -> bool:
        """Return whether the change from `previous` affects the entire site.

        Only a full render removes a resource that is no longer used.
        """
        return (
            self.titles != previous.titles
            or self.citations != previous.citations
            or not previous.resources <= self.resources
        )


def find_linking_pages(
    build_directory: Path, chapters: list[str], target: str, signature: PageSignature
) -> list[str]:
    """Return the other chapters that link to an anchor in `target`, or will now that it exists.

    Args:
        build_directory: The site's directory.
        chapters: The chapters to search.
        target: The chapter that was edited.
        signature: The new signature of its page.
    """
    link_fragments = [Path(get_page_path(target)).name + "#"]
    link_fragments += [f'"#{anchor}"' for anchor, _ in signature.anchors]

    def has_link(chapter: str) -> bool:
        page_html = unquote(read_page_html(build_directory, chapter))
        return any(
            fragment in page_html and f'id="{fragment[2:]}' not in page_html
            for fragment in link_fragments
        )

    return [chapter for chapter in chapters if chapter != target and has_link(chapter)]


def find_stale_index_pages(root: Path, chapters: list[str]) -> list[str]:
    """Return the `chapters` of `root`, such as the answer index, whose collected divs changed."""
    records: dict[str, Any] = {
        chapter: read_json(get_filter_record_path(root, "collected", chapter)) or {}
        for chapter in chapters
    }

    def hash_exported_blocks(chapter: str, kind: str) -> str:
        blocks = (records.get(chapter, {}).get("provided") or {}).get(kind, "")
        return sha1(str(blocks).encode()).hexdigest()

    return [
        chapter
        for chapter in chapters
        if any(
            hash_exported_blocks(source, kind) != imported_hash
            for kind, imported_hashes in (records[chapter].get("consumed") or {}).items()
            for source, imported_hash in imported_hashes.items()
        )
    ]
