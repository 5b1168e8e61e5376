"""The page as one HTML file. Its parts are in the folder `page`."""

import gzip
import hashlib
import html
import json
from base64 import b64encode
from dataclasses import dataclass
from importlib import resources
from string import Template
from typing import Any

from sumparts.arrays import Array
from sumparts.explorer.contents import Contents
from sumparts.explorer.page_data import page_data
from sumparts.files.saving import open_output

# They are joined into one module, and each uses only those before it.
_SCRIPTS = (
    *("data", "vectors", "keys", "query", "answers", "elements", "csv", "address"),
    *("camera", "gestures", "labels", "map", "search", "panels", "main"),
)


@dataclass(frozen=True, repr=False)
class Page:
    """The explorer, which a notebook shows in place. `html` is its text."""

    html: str

    def __repr__(self) -> str:
        return "<The explorer. Outside a notebook, write it to a file: explore('model.html')>"

    def _repr_html_(self) -> str:
        return (
            '<iframe title="sumparts explorer" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 680px; border: 1px solid #8884" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


def write_page(contents: Contents, path: Any, workers: int | None = None) -> Page | None:
    """Without a path, the page is returned."""
    if path is None:
        return Page(page_html(*page_data(contents, workers)))
    with open_output(path) as file:  # first, so that a bad path fails before the slow work
        file.write(page_html(*page_data(contents, workers)).encode())
    return None


def page_html(values: dict[str, Any], arrays: dict[str, Array]) -> str:
    """Users' text is in it only as base64, so none of it can be taken for markup."""
    # A lone surrogate becomes the escape that JSON has for it.
    as_json = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
    blocks = [_block("values", "json", as_json.encode(errors="backslashreplace"))]
    for name, array in arrays.items():
        little_endian = array.astype(array.dtype.newbyteorder("<"))
        blocks.append(_block(name, array.dtype.name, little_endian.tobytes()))
    style, script = _part("page.css"), "\n".join(_part(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = Template(_part("page.html"))
    return page.substitute(policy=policy, style=style, script=script, data="\n".join(blocks))


def _part(name: str) -> str:
    return (resources.files(__package__) / "page" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _block(name: str, kind: str, content: bytes) -> str:
    packed = b64encode(gzip.compress(content, 6, mtime=0)).decode()
    return f'<script type="text/plain" data-name="{name}" data-type="{kind}">{packed}</script>'
