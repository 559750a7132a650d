"""What `bench` returns."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sagrs.experiments.export import COLUMNS
from sagrs.experiments.findings import Findings

if TYPE_CHECKING:
    import pandas as pd


class Comparison(Findings):
    """A benchmark's runs and findings, which can be exported or written as a page."""

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.runs)} runs: {self.verdict}>"

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each run."""
        import pandas as pd

        return pd.DataFrame(map(vars, self.runs), columns=COLUMNS)

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write runs.csv, curves.csv and the page, index.html, whose path is returned."""
        from sagrs.experiments.bench_page import write_findings  # it needs the `report` extra

        return write_findings(self, folder)
