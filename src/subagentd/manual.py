"""Where the page that explains each diagnostic code is installed."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def diagnostics_page() -> Path:
    """The wheel contains a copy. An editable install uses the checkout's own."""
    shipped = _PACKAGE / "diagnostics.md"
    return shipped if shipped.exists() else _PACKAGE.parents[1] / "docs" / "diagnostics.md"


def code_url(code: str) -> str:
    return f"{diagnostics_page().as_uri()}#{code}"
