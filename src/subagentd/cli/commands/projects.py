"""The requests behind `check`. Its paths may lie in several projects."""

import os
from collections.abc import Iterable, Sequence

import click
import msgspec

from subagentd import ospath
from subagentd.cli.terminal.output import count
from subagentd.client.calls import View, view_params
from subagentd.errors import ConfigError
from subagentd.model import Diagnostic
from subagentd.protocol.messages import Checked, CheckParams
from subagentd.wording import config_mistakes


def parts(paths: Sequence[str], view: View) -> list[tuple[list[str], View]]:
    """The paths of each project, with its view."""
    view = view | View(sync=False)
    if not paths:
        return [([], view)]
    if view.get("cli_agents") is not None or view.get("plugin_files") or not view.get("include_defaults"):
        raise click.UsageError("--agents, --plugin-file and --no-defaults choose a view, so they cannot go with PATH.")
    from subagentd.project.ownership import by_root

    roots = by_root(paths, os.fspath(view.get("workspace") or "."))
    return [
        (named, view | View(workspace=root, directories=() if number else view.get("directories", ())))
        for number, (root, named) in enumerate(roots.items())
    ]


def check(paths: Sequence[str], view: View, socket: str | None) -> Checked:
    if paths:  # neither a daemon nor its config file plays a part
        from subagentd.config import Config
        from subagentd.local import Local

        results = [Local(Config()).check(named, **part) for named, part in parts(paths, view)]
    else:
        from subagentd.cli.commands.fallback import DaemonOrScan

        with DaemonOrScan(socket, view) as source:
            results = [source.check(**view)]
    require_valid(one for result in results for one in result.diagnostics)
    return _together(results)


def check_since(ref: str, paths: Sequence[str], view: View) -> tuple[Checked, list[str]]:
    """With no paths, for the whole repository. It also gives what to say of the findings and rules that it left out."""
    from subagentd.project.ownership import git_root
    from subagentd.review import since

    workspace = ospath.realpath(view.get("workspace") or ".")
    requests = (
        view_params(part, paths=named) for named, part in parts(paths or [git_root(workspace) or workspace], view)
    )
    results = [since.check_since(ref, msgspec.convert(params, CheckParams)) for params in requests]
    notes = [
        f"{rule.path}: {rule.reason}. That is new, so it was not applied." for one in results for rule in one.rules
    ]
    if earlier := sum(one.earlier for one in results):
        notes.append(f"Left out: {count(earlier, 'finding')} that {ref} had already.")
    return _together([one.checked for one in results]), notes


def _together(results: Sequence[Checked]) -> Checked:
    return Checked(
        [diagnostic for one in results for diagnostic in one.diagnostics],
        sum(one.files for one in results),
        list(dict.fromkeys(host for one in results for host in one.hosts)),
        results[0].root,
        any(one.is_restricted for one in results),
        list({each.host: each for one in results for each in one.assumed}.values()),
    )


def require_valid(diagnostics: Iterable[Diagnostic]) -> None:
    """A mistake in `.subagentd.toml` stops `check`, which would otherwise judge by rules that nobody chose."""
    errors = (one for one in diagnostics if one.severity == "error")
    if mistakes := [one for one in errors if os.path.basename(one.path or "") == ".subagentd.toml"]:
        raise ConfigError(config_mistakes(mistakes))
