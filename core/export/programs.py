"""The templates of the exported programs."""

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gainly.core.export"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
