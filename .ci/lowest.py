"""Print the lowest allowed release of each direct dependency, torch aside, as pip constraints."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    name, bound = requirement.split(">=")
    if name != "torch":
        print(f"{name}=={bound}")
