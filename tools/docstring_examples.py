"""A plugin for the docs site, named in mkdocs.yml."""

import re
from typing import Any

from griffe import Extension, Object


class ExamplesAsCode(Extension):
    """mkdocstrings shows doctests as code only under "Examples:", and ours say "Example:"."""

    def on_instance(self, *, obj: Object, **details: Any) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^Example:$", "Examples:", obj.docstring.value)
