"""The table of docs/performance.md, printed row by row."""

from tests.support.scratch import REPOSITORY

HEAD = "| Measure | subagentd | Against | Ratio | Target |\n| --- | --- | --- | --- | --- |"
PAGE = REPOSITORY / "docs/performance.md"


class Table:
    def __init__(self):
        self.rows = {}

    def row(self, measure, ours, against, theirs, target=None, unit="ms"):
        def figure(value):
            return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"

        verdict = "" if target is None else f"{target}: {'met' if ours <= target * theirs else '**missed**'}"
        cells = [measure, figure(ours), f"{against}: {figure(theirs)}", f"{ours / theirs:.2g}", verdict]
        self.rows[measure] = f"| {' | '.join(cells)} |"
        print(self.rows[measure], flush=True)

    def update_page(self):
        """Replace the rows that were measured, and leave the rest."""
        lines = PAGE.read_text().splitlines()
        fresh = [self.rows.get(line.removeprefix("| ").partition(" | ")[0], line) for line in lines]
        PAGE.write_text("\n".join(fresh) + "\n")
        for missing in set(self.rows.values()).difference(fresh):
            print(f"{PAGE.name} has no row for: {missing}")
