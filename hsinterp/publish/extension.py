"""The Sphinx extension that _config.yml loads. With it the pages need no network."""

from pathlib import Path
from typing import Any

import nbformat
import vl_convert
from docutils import nodes
from sphinx.application import Sphinx

from hsinterp.publish import api, downloads, mathml, playground, search
from hsinterp.publish.presentation import present
from hsinterp.runtime.storage import write_atomically
from hsinterp.text.masking import mask_slurs

STATIC = Path(__file__).with_name("static")


def _add_static_folder(app: Sphinx, config: Any) -> None:
    config.html_static_path.append(str(STATIC))


def _allow_parallel_reading(app: Sphinx, config: Any) -> None:
    # Jupyter Book adds this one, which acts only after the reading, and does not say so.
    if numbering := app.extensions.get("sphinx_multitoc_numbering"):
        numbering.parallel_read_safe = True


def _present_notebook(app: Sphinx, docname: str, source: list[str]) -> None:
    if str(app.env.doc2path(docname)).endswith(".ipynb"):
        source[0] = nbformat.writes(present(nbformat.reads(source[0], as_version=4)))


def _mask_page(app: Sphinx, doctree: nodes.document) -> None:
    """Mask the text and code of a page. Views mask their own HTML."""
    for text in list(doctree.findall(nodes.Text)):
        parent = text.parent
        # In a formula, \rho is a letter, and not an escaped line break before a slur.
        is_ours = isinstance(parent, nodes.raw | nodes.math | nodes.math_block)
        if not is_ours and (masked := mask_slurs(text)) != text:
            parent.replace(text, nodes.Text(masked))
            parent.rawsource = parent.astext()  # Or a block of code loses its highlighting.


def _add_chart_scripts(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    if 'class="hs-chart"' not in context.get("body", ""):
        return
    bundle = Path(app.outdir, "_static", "vega.js")
    if not bundle.exists():
        # Outside a function, the bundle's global `_` would collide with Sphinx's.
        script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
        write_atomically(bundle, f"(() => {{\n{script}\n}})();\n")
    app.add_js_file(bundle.name, loading_method="defer")
    app.add_js_file("charts.js", loading_method="defer")


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the extension."""
    app.add_config_value("hsinterp_package_url", "", "html")
    app.add_config_value("hsinterp_notebooks_url", "", "html")
    app.connect("config-inited", _add_static_folder)
    app.connect("config-inited", _allow_parallel_reading)
    app.connect("autodoc-process-signature", api.dataclass_signature)
    app.connect("autodoc-process-signature", api.function_defaults)
    app.connect("autodoc-skip-member", api.skip_tuple_fields)
    app.connect("source-read", _present_notebook)
    app.connect("doctree-read", _mask_page, priority=100)  # Before titles are collected.
    app.connect("doctree-read", search.anchor_terms, priority=200)
    app.connect("html-page-context", downloads.offer)
    app.connect("html-page-context", _add_chart_scripts)
    app.connect("html-page-context", playground.add_scripts)
    app.add_builder(search.Builder, override=True)
    app.add_directive("playground", playground.PlaygroundDirective)
    app.add_html_math_renderer("mathml", (mathml.visit_inline, None), (mathml.visit_block, None))
    app.add_js_file("search.js", loading_method="defer")  # So it runs after Sphinx's own script.
    app.add_js_file("narrow.js", loading_method="defer")
    app.add_css_file("book.css")
    app.add_css_file("outputs.css")
    return {"parallel_read_safe": True, "parallel_write_safe": True}
