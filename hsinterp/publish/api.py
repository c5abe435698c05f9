"""The signatures on the API page, as a reader would type them."""

import dataclasses
import inspect
import re
from typing import Any

from sphinx.application import Sphinx
from sphinx.util.inspect import stringify_signature


def skip_tuple_fields(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """A named tuple's fields are in its signature, and Python's own note on them says nothing."""
    return (inspect.getdoc(member) or "").startswith("Alias for field number") or None


def function_defaults(
    app: Sphinx, what: str, name: str, documented: Any, options: Any, signature: str | None, *_: Any
) -> tuple[str, None] | None:
    """Show ``untapped`` where Python shows ``<function untapped>``."""
    if signature and "<function " in signature:
        return re.sub(r"<function (\w+)>", r"\1", signature), None
    return None


def dataclass_signature(
    app: Sphinx, what: str, name: str, documented: Any, *_: Any
) -> tuple[str, None] | None:
    """Leave out a dataclass's private fields, and show ``{}`` where Python shows ``<factory>``."""
    if what != "class" or not dataclasses.is_dataclass(documented):
        return None
    made = {
        field.name: field.default_factory()
        for field in dataclasses.fields(documented)
        if field.default_factory is not dataclasses.MISSING
    }
    shown = [
        parameter.replace(default=made.get(parameter.name, parameter.default))
        for parameter in inspect.signature(documented).parameters.values()  # type: ignore[arg-type]
        if not parameter.name.startswith("_")
    ]
    return stringify_signature(inspect.Signature(shown), show_annotation=False), None
