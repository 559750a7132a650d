"""Pictures of a run, and the page that holds them all.

Reading a result:   readings; causes, for why trials failed; redaction, for what may be shown
Modelling it:       landscape, on the model of `predict`; moves along a variable; risks
Drawing:            run_plots, front_plots and landscape_plots, in one style and with labels
Any page:           page and picture, which the benchmarks use too
A study's page:     study_page, from run_sections, model_sections and tables
"""

from sagrs.errors import InputError

try:
    from sagrs.report.front_plots import plot_along_front, plot_front, plot_hypervolume
    from sagrs.report.landscape import Landscape
    from sagrs.report.landscape_plots import plot_importance, plot_slice
    from sagrs.report.run_plots import (
        plot_curves,
        plot_failures,
        plot_predictions,
        plot_progress,
        plot_residuals,
    )
    from sagrs.report.study_page import write_report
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
