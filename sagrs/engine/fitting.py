"""Until its callers use `Model`."""

from sagrs.engine.model import Model, _declares_std, own_copy

fit, gives_std, repeatable = Model, _declares_std, own_copy
