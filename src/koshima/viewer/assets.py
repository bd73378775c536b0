"""The files of the page."""

from importlib import resources


def page_file(name: str) -> str:
    return resources.files(__package__).joinpath("page", name).read_text(encoding="utf-8")


def view_module() -> str:
    """A notebook takes one module as text, so its parts are joined here. They share one scope."""
    parts = "paint", "layout", "stage", "charts", "controls", "monitor", "pane", "saving", "view"
    return "\n".join(page_file(f"{name}.js") for name in parts)
