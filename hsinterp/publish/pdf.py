"""The whole book as one PDF, printed by the reader's own browser."""

import io
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml
from bs4 import Tag
from markupsafe import Markup
from pypdf import PdfReader

from hsinterp.errors import InputError
from hsinterp.publish.articles import from_site, heading, is_external, read_article
from hsinterp.publish.chromium import CREATOR, find_chromium, print_page, visible_folder
from hsinterp.publish.paper import flatten
from hsinterp.publish.project import pages, parts
from hsinterp.publish.site import build_site
from hsinterp.publish.templating import render
from hsinterp.runtime.scratch import scratch_folder
from hsinterp.runtime.storage import FileKind, check_writable, write_atomically


def _relink(article: Tag, page: str) -> None:
    """Make ids unique across the book, and point the links between pages at them."""
    for each in article.select("[id]"):
        each["id"] = f"{page}:{each['id']}"
    for link in article.select("a[href]"):
        if not is_external(address := str(link["href"])):
            file, _, anchor = address.partition("#")
            target = from_site(page, file).removesuffix(".html") if file else page
            link["href"] = f"#{target}:{anchor}" if anchor else f"#{target}"


def _setting(root: Path, name: str) -> str:
    return yaml.safe_load((root / "_config.yml").read_bytes()).get(name, "")


def _is_printed_book(path: Path) -> bool:
    content = path.read_bytes()
    details = content.partition(b"endobj")[0]  # Chromium writes them first.
    is_ours = b"/Producer (Skia" in details and f"/Creator ({CREATOR})".encode() in details
    return is_ours and content.count(b"%%EOF") <= 1  # A reader's notes add another ending.


def _chapters(root: Path, site: Path) -> list[tuple[str, str, Markup]]:
    """Each page of a built book: its name, its title, and its content as it is to be printed."""
    chapters = []
    for page in pages(root):
        article = read_article(site, page)
        _relink(article, page)
        flatten(article)
        chapters.append((page, heading(article), Markup(article.decode_contents())))
    return chapters


def _page_numbers(pdf: bytes) -> dict[str, int]:
    """The sheet that each link's target fell on."""
    reader = PdfReader(io.BytesIO(pdf))
    return {
        unquote(name.removeprefix("/")): (reader.get_destination_page_number(place) or 0) + 1
        for name, place in reader.named_destinations.items()
    }


def print_site(root: Path, site: Path) -> bytes:
    """A built book as a PDF. Chromium cannot cite a page's number, so it prints the book twice."""
    book: dict[str, Any] = {name: _setting(root, name) for name in ("title", "author")}
    book |= {"chapters": _chapters(root, site), "parts": parts(root)}

    def printed(numbers: dict[str, int]) -> bytes:
        write_atomically(site / "print.html", render("print.html", numbers=numbers, **book))
        return print_page(site / "print.html")

    return printed(_page_numbers(printed({})))


def build_pdf(root: Path, out: Path, *, quote: bool = True) -> Path:
    """Build the copy of the book at ``root``, and print it to the file ``out``."""
    if out.suffix.lower() != ".pdf" or out.is_dir():
        raise InputError(f"--out takes the name of a PDF file, such as book.pdf, not {out}.")
    kind = FileKind("the book as hsinterp printed it", _is_printed_book)
    check_writable(out, kind)  # Before the build, which takes a while.
    with scratch_folder(visible_folder(find_chromium())) as site:
        build_site(root, site, quote=quote)
        write_atomically(out, print_site(root, site), kind=kind)
    return out
