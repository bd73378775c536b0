"""Write docs/reference.md from the signatures, docstrings and command-line help. A test holds it up to date."""

import dataclasses
import inspect
import textwrap
from pathlib import Path

import koshima as ks
from koshima.cli import app
from koshima.learning.power_tables import Power
from koshima.sweeps.results import Sweep

PAGE = Path(__file__).parents[1] / "docs/reference.md"
HEAD = """# Reference

Every command, function and method. The other pages give the attributes of results.
`koshima COMMAND --help` explains each flag, and `help(ks.fit)` has the whole docstring.
`tools/make_reference.py` writes this page. A name that is not in this manual may change.
"""
_METHODS = {
    "Choices": (ks.Choices, "column"),
    "Model": (ks.Model, "describe"),
    "Fit": (
        ks.Fit,
        "summary individuals correlations draws_table prior_sensitivity predict full_trace save save_folder",
    ),
    "Power": (Power, "estimates decisions"),
    "Sweep": (Sweep, "table parts save_table summary differences"),
    "Simulation": (ks.urns.Simulation, "step change add_newton measures researchers urns links events"),
}


def summary(thing):
    return " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split()).replace("<", "&lt;")


def entry(call, thing):
    lines = textwrap.wrap(call, 84, subsequent_indent="    ", break_on_hyphens=False)
    return "\n".join(["```text", *lines, "```", "", summary(thing), ""])


def signature(thing):
    if isinstance(thing, type) and issubclass(thing, Exception) or thing in (ks.Choices, ks.Fit):  # noqa: RUF021
        return ""
    made = (
        {each.name: each.default_factory for each in dataclasses.fields(thing)}
        if dataclasses.is_dataclass(thing)
        else {}
    )
    parameters = [
        each.replace(annotation=each.empty, default=made[name]() if callable(made.get(name)) else each.default)
        for name, each in inspect.signature(thing).parameters.items()
        if name != "self"
    ]
    return str(inspect.Signature(parameters))


def commands(group, prefix):
    for name in group:
        if name.startswith("-"):
            continue
        function = group[name].default_command
        if function is None:
            yield from commands(group[name], f"{prefix} {name}")
            continue
        words = []
        for each in inspect.signature(function).parameters.values():
            word = f"--{each.name.replace('_', '-')}" if each.kind == each.KEYWORD_ONLY else each.name.upper()
            word = "--SETTING…" if each.name == "flags" else word + "…" * (each.kind == each.VAR_POSITIONAL)
            word = word.replace("--", "--no-") if each.annotation in (bool, bool | None) else word
            words.append(word if each.default is each.empty else f"[{word}]")
        yield entry(" ".join([prefix, name, *words]), function)


def page():
    parts = [HEAD, "## Commands\n", *commands(app, "koshima")]
    for prefix, package in {"ks": ks, "ks.urns": ks.urns, "ks.plot": ks.plot}.items():
        things = {name: getattr(package, name) for name in package.__all__ if name not in ("plot", "urns")}
        parts += [
            f"## `{prefix}`\n",
            *(entry(f"{prefix}.{name}{signature(each)}", each) for name, each in things.items()),
        ]
    for title, (kind, names) in _METHODS.items():
        methods = {name: getattr(kind, name) for name in names.split()}
        parts.append(f"## Methods of a `{title}`\n")
        parts += [entry(f"{title.lower()}.{name}{signature(each)}", each) for name, each in methods.items()]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
