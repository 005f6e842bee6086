"""HTML: one file that makes no request. Plotly, inside it, draws the figures."""

import base64
import hashlib
import json
from html import escape
from importlib.resources import files

from plotly.offline import get_plotlyjs

from mlr_core.charts import theme, years
from mlr_core.model.printing.document import Document, Figure, flattened
from mlr_core.model.printing.markup import html_of

DRAWS = True


def write(document: Document) -> bytes:
    """The document as one HTML page, whose content security policy allows only its own script."""
    style, drawing = (files(__package__).joinpath(name).read_text("utf-8") for name in ("html.css", "html.js"))
    script = ""
    fallback = ""
    charts = [block.chart for block, _ in flattened(document.blocks) if isinstance(block, Figure)]
    if charts:
        for chart in charts:
            years.with_plain_years(chart)
        script = f"{get_plotlyjs()}\nconst CONFIG = {json.dumps(theme.CONFIG)};\n{drawing}"
        fallback = '<noscript><p class="quiet">The charts need JavaScript.</p></noscript>'
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'"
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(document.title or "Table")}</title>
<style>{style}</style>
</head>
<body class="{"apa" if document.apa else "report"}">
<header><p class="quiet">{escape(document.byline)}</p><h1>{escape(document.title)}</h1>{fallback}</header>
{html_of(document.blocks)}
<script>{script}</script>
</body>
</html>
""".encode()
