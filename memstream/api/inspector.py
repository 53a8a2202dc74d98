"""Serves the inspector's files. They hold no data, so they need no key; the page sends one with each call."""

from importlib.resources import files
from pathlib import PurePath

from starlette.responses import RedirectResponse, Response

_PAGE = "index.html"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    # With Trusted Types required and no policy allowed, the browser itself refuses to parse a string as HTML.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}


def inspector_pages() -> dict[str, Response]:
    """Each reply by its path. Every link is relative, so that a proxy may put the service under a prefix."""
    pages: dict[str, Response] = {"/ui/": RedirectResponse("../ui")}
    for file in (files("memstream.api") / "ui").iterdir():
        if media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix):
            path = "/ui" if file.name == _PAGE else f"/ui/{file.name}"
            pages[path] = Response(file.read_bytes(), headers=_HEADERS, media_type=media_type)
    return pages
