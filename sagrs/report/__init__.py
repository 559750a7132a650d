"""Pictures of a run, and the page that holds them all."""

from sagrs.errors import InputError

try:
    from sagrs.report.landscape import Landscape
    from sagrs.report.plots import (
        plot_failures,
        plot_importance,
        plot_predictions,
        plot_progress,
        plot_slice,
    )
    from sagrs.report.study_page import write_report
except ModuleNotFoundError as error:
    raise InputError(f"{error.name} is missing: install sagrs with its `report` extra") from error

__all__ = [
    "Landscape",
    "plot_failures",
    "plot_importance",
    "plot_predictions",
    "plot_progress",
    "plot_slice",
    "write_report",
]
