"""The language server's work grows with the number of changed files, and no faster."""

import asyncio
import sys

import pytest

import subagentd
from subagentd.lsp.problems import Problems
from subagentd.lsp.publisher import Publisher
from tests.support.scratch import PATIENCE, agent


async def lines_run_when_all_files_change(scratch, count, name_of):
    paths = [f"w{count}/.claude/agents/{number}.md" for number in range(count)]
    for number, path in enumerate(paths):
        scratch.write(path, agent(name_of(number)))
    warned, problems, lines = set(), [], 0
    done = asyncio.Event()

    def publish(params):
        if any(one.code == "unknown-field" for one in params.diagnostics):
            warned.add(params.uri)
        if len(warned) == count:
            done.set()

    def trace(frame, _event, _argument):
        nonlocal lines
        lines += 1
        return trace

    def trace_ours(frame, _event, _argument):
        return trace if frame.f_globals.get("__name__", "").startswith("subagentd.") else None

    async with subagentd.AsyncClient() as client, asyncio.timeout(4 * PATIENCE):
        publisher = Publisher(client, publish, Problems(problems.append))
        publisher.set_folders([str(scratch / f"w{count}")])
        await publisher.documents.workspaces.ready()
        for number, path in enumerate(paths):
            scratch.save(path, agent(name_of(number), extra="modle: x"))
        tracer = sys.gettrace()
        sys.settrace(trace_ours)
        publishing = asyncio.create_task(publisher.run())
        try:
            await done.wait()
        finally:
            sys.settrace(tracer)
            publishing.cancel()
    assert problems == []
    return lines


@pytest.mark.parametrize("name_of", [lambda number: f"a{number}", lambda _: "same"], ids=["distinct", "shadowed"])
def test_five_times_the_files_is_about_five_times_the_work(scratch, start, name_of):
    start()
    few, many = (asyncio.run(lines_run_when_all_files_change(scratch, count, name_of)) for count in (100, 500))
    assert many < 8 * few  # one scan of the view for each file gives over 12
