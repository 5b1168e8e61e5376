"""The prose of HTML pages and Wikipedia dumps, a paragraph to a line."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import ParseError

from gensim.corpora.wikicorpus import extract_pages, filter_wiki
from selectolax.lexbor import LexborHTMLParser

from sumparts.runtime.files import MAX_UNBROKEN_CHARACTERS, check_record, name_of, open_input

_WIKI_LEFTOVERS = re.compile(r"'{2,}|={2,}|^[*#:;]+", re.MULTILINE)
_UNSEEN = "script, style, noscript, template, svg, iframe, noembed, noframes, rt, rp"
_BLOCKS = """address, article, aside, blockquote, br, button, caption, dd, details, div, dl, dt,
    fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, legend, li,
    main, nav, ol, option, p, pre, section, summary, table, td, textarea, th, title, tr, ul"""
_BLOCK_END = "\ufdd0"  # Unicode sets this aside for a program's own use


def wikipedia_articles(file: IO[bytes]) -> Iterator[str]:
    try:
        for _, markup, _ in extract_pages(file, filter_namespaces=("0",)):
            if not markup.lstrip()[:9].upper().startswith("#REDIRECT"):
                yield _WIKI_LEFTOVERS.sub("", filter_wiki(markup))
    except ParseError as error:
        raise ValueError(f"{name_of(file)} is not a whole Wikipedia dump: {error}.") from error


def html_paragraphs(file: IO[bytes], encoding: str) -> Iterator[str]:
    markup = ""
    with open_input(file, encoding) as text:
        while part := text.read(MAX_UNBROKEN_CHARACTERS):
            markup += part
            check_record(name_of(file), len(markup), "")
    page = LexborHTMLParser(markup.removeprefix("\ufeff"))
    for node in reversed(page.css(_UNSEEN)):  # inner ones first
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(_BLOCK_END)
        node.insert_after(_BLOCK_END)
    for paragraph in (page.root.text() if page.root else "").split(_BLOCK_END):
        yield " ".join(paragraph.split())  # a line break in the source is only a space
