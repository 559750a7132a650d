"""Pictures of a run, and the page that holds them all.

A study's page:     study_page, with sections and pictures from front, progress, variables,
                    failures and tables
Reading a result:   readings; causes, for why trials failed; redaction, for what may be shown
Modelling it:       landscape, on the model of `predict`; moves along a variable; risks
Any page:           page, picture, style and labels, which the benchmarks use too
"""

from sagrs.errors import InputError

try:
    from sagrs.report.failures import plot_failures
    from sagrs.report.front import plot_along_front, plot_front, plot_hypervolume
    from sagrs.report.landscape import Landscape
    from sagrs.report.progress import plot_curves, plot_predictions, plot_progress, plot_residuals
    from sagrs.report.study_page import write_report
    from sagrs.report.variables import plot_importance, plot_slice
except ModuleNotFoundError as error:
    raise InputError(f"{error.name} is missing: install sagrs with its `report` extra") from error

__all__ = [
    "Landscape",
    "plot_along_front",
    "plot_curves",
    "plot_failures",
    "plot_front",
    "plot_hypervolume",
    "plot_importance",
    "plot_predictions",
    "plot_progress",
    "plot_residuals",
    "plot_slice",
    "write_report",
]
