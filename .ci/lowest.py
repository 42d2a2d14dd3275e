"""Print the lowest allowed release of JAX and of each direct dependency, torch aside, as pip constraints."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["jax"]):
    name, bound = requirement.split(">=")
    if name != "torch":
        print(f"{name}=={bound}")
    if name == "jax":
        print(f"jaxlib=={bound}")  # The two are released together.
