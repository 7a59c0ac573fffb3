"""What the rig needs of a tool."""

from subagentd.catalog import CATALOG
from tests.compat.standin import texts


class Tool:
    name = ""
    """The host's name in the catalogue."""
    package = None
    """It has a `name`, `newest()` and `install(version, folder)`."""
    kinds = {}
    """For each kind of access, the tools that give it. Without any, no agent is started."""
    builtins = ()
    """The built-in agents that are started too."""

    path = ""
    """Where a generated agent goes, with `{}` for its name."""
    files = {}
    """What else each generated tree needs."""
    sound = {"name": "{name}", "description": "Finds files"}
    """The fields of a sound agent."""
    distinct = False
    """Whether no two generated files may be alike. Each then has a body, which names it."""
    batch = 1000
    """How many files one start judges."""

    def __init__(self, folder, sandbox):
        self.folder, self.sandbox = folder, sandbox

    @classmethod
    def pinned(cls):
        return CATALOG[cls.name].version

    def command(self, name):
        return self.folder / "node_modules/.bin" / name

    def load(self, tree):
        """Each agent that loads, built-ins too, with those of a definition's fields that the tool shows.

        None if the tree stops the tool.
        """
        raise NotImplementedError

    def start(self, tree, names):
        """The tools that each of these agents is offered. One that does not start is left out."""
        raise NotImplementedError

    def stops_at(self, listing):
        """The files that we say stop as much of the tool as is run."""
        return [str(one.path) for one in listing.diagnostics if one.code == "host-fails"]

    def close(self):
        """End whatever lasts from one tree to the next."""

    def fields(self, random):
        """More fields for a generated agent."""
        return {}

    def limits(self, random):
        """Fields that give or take an agent's tools."""
        return {}

    def settings(self, random):
        """Files that give or take every agent's tools, as data."""
        return {}


def some(random, items, most=4):
    """From one to `most` of the items, or of the words of a text."""
    items = items.split() if isinstance(items, str) else list(items)
    return random.sample(items, random.randint(1, min(most, len(items))))


def maybe(random, chance, options):
    """Each of the entries, by that chance."""
    return {key: value for key, value in options.items() if random.random() < chance}


def listed(request, section, entry):
    """The agents that a request describes to the model. `section` captures the list, and `entry` each name."""
    _, *parts = entry.split("".join(found for text in texts(request) for found in section.findall(text)))
    return {name: {"description": text} for name, text in zip(parts[::2], parts[1::2], strict=True)}
