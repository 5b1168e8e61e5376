"""The prose of HTML pages and Wikipedia dumps, a paragraph to a line."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import ParseError, iterparse

from gensim.corpora.wikicorpus import filter_wiki
from selectolax.lexbor import LexborHTMLParser

from sumparts.files.opening import MAX_UNBROKEN_CHARACTERS, check_record, open_input, shown_name

_WIKI_LEFTOVERS = re.compile(r"'{2,}|={2,}|^[*#:;]+", re.MULTILINE)
_UNSEEN = "script, style, noscript, template, svg, iframe, noembed, noframes, rt, rp"
_BLOCKS = """address, article, aside, blockquote, br, button, caption, center, dd, details, dialog,
    dir, div, dl, dt, fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header,
    hgroup, hr, legend, li, listing, main, menu, nav, ol, optgroup, option, p, plaintext, pre,
    search, section, select, summary, table, td, textarea, th, title, tr, ul, xmp"""
# In XHTML these are whole elements, where an HTML parser would take the rest for their content.
_SELF_CLOSED = re.compile(
    rf"<({_UNSEEN.replace(', ', '|')}|title|textarea)(\s[^<>]*)?/>(?!\s*</\1)", re.IGNORECASE
)
_BLOCK_END = "\ufdd0"  # Unicode sets this aside for a program's own use


def wikipedia_articles(file: IO[bytes]) -> Iterator[str]:
    try:
        events = iterparse(file, ("start", "end"))
        _, dump = next(events)
        for event, page in events:
            if event == "end" and page.tag.rpartition("}")[2] == "page":
                texts = page.findall("{*}revision/{*}text")  # the newest is last
                markup = (texts[-1].text or "") if texts else ""
                is_redirect = page.find("{*}redirect") is not None
                is_redirect |= markup.lstrip()[:9].upper() == "#REDIRECT"
                if page.findtext("{*}ns", "0") == "0" and markup and not is_redirect:
                    yield _WIKI_LEFTOVERS.sub("", filter_wiki(markup))
                dump.clear()
    except ParseError as error:
        raise ValueError(f"{shown_name(file)} is not a whole Wikipedia dump: {error}.") from error


def html_paragraphs(file: IO[bytes], encoding: str) -> Iterator[str]:
    markup = ""
    with open_input(file, encoding) as text:
        while part := text.read(MAX_UNBROKEN_CHARACTERS):
            markup += part
            check_record(shown_name(file), len(markup))
    page = LexborHTMLParser(_SELF_CLOSED.sub("", markup.removeprefix("\ufeff")))
    for node in reversed(page.css(_UNSEEN)):  # inner ones first
        node.decompose()
    for node in page.css(_BLOCKS):
        node.insert_before(_BLOCK_END)
        node.insert_after(_BLOCK_END)
    for paragraph in (page.root.text() if page.root else "").split(_BLOCK_END):
        yield " ".join(paragraph.split())  # a line break in the source is only a space
