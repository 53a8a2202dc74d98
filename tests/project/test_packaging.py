import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
SERVICES = SETUPTOOLS["package-dir"]


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_wheel_has_every_package():
    found = {
        ".".join((name, *path.parent.relative_to(ROOT / folder).parts))
        for name, folder in {"memstream": "memstream", **SERVICES}.items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found == set(SETUPTOOLS["packages"])


# The import linter cannot see the services, which are mapped into the package only when it is installed.
@pytest.mark.parametrize("folder", ["memstream", *SERVICES.values()])
def test_nothing_imports_a_service(folder):
    services = tuple(f"{name}." for name in (*SERVICES, *SERVICES.values()))
    assert not [name for name in imports(folder) if f"{name}.".startswith(services)]
