"""Prints each dependency of pyproject.toml at the lowest version that it allows."""

import tomllib
from pathlib import Path

for requirement in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    assert ">=" in requirement.partition(";")[0], f"{requirement} has no lowest version"
    print(requirement.replace(">=", "==", 1))
