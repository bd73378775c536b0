"""Imports point one way, as docs/architecture.md has it."""

import ast
from pathlib import Path

import pytest

import koshima

SOURCE = Path(koshima.__file__).parent
LAYERS = [{"cli"}, {"reporting", "viewer"}, {"plot"}, {"learning", "urns"}, {"data", "sweeps"}]
PARTS = {each.stem for each in SOURCE.iterdir()} | {"__version__"}
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            for name in node.names:
                top, *rest = f"{getattr(node, 'module', '')}.{name.name}".strip(".").split(".")
                if top == "koshima":
                    yield rest[0] if rest and rest[0] in PARTS else "cli"  # public names are for the top layer alone


@pytest.mark.parametrize("part", sorted(each.name for each in SOURCE.iterdir() if not each.name.startswith("__")))
def test_a_package_imports_only_from_lower_layers(part):
    files = (SOURCE / part).rglob("*.py") if (SOURCE / part).is_dir() else SOURCE.glob(part)
    imported = {name for file in files for name in imported_packages(file)} & DEPTH.keys()
    assert [name for name in imported - {part} if DEPTH[name] <= DEPTH.get(part, len(LAYERS))] == []
