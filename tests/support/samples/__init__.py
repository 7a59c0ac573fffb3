"""Files for each host, in a module of its name. The state machine, the property tests and the soak run draw on them."""

import pkgutil
from dataclasses import dataclass, field
from importlib import import_module

SECRET = "PLANTEDSECRET"


@dataclass
class Samples:
    """Paths are relative to a `Scratch`, and `{root}` in a text stands for that folder. Agents are called a and b."""

    agents: dict[str, list[str]]
    """Agent files in each of the host's places, with a few texts for each. The first text loads."""
    settings: dict[str, list[str]] = field(default_factory=dict)
    """Every kind of settings file and manifest that it reads, with texts that change the answer.

    With the first text of each in place, all of them are read, and that text has `SECRET` in its free-form values.
    """
    parsers: list = field(default_factory=list)
    """Each of its functions from an agent file's bytes to a parse result."""


def all_samples():
    return {one.name: import_module(f"{__name__}.{one.name}").SAMPLES for one in pkgutil.iter_modules(__path__)}
