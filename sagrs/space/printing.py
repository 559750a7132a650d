"""A setting with as many digits as a person needs."""

from collections.abc import Mapping

from sagrs.space.region import Region
from sagrs.trial import Parts, Setting

EXACT = 17  # the digits that tell any two floats apart


def readable(region: Region, x: Setting, exact: bool) -> dict[str, str]:
    """Each column's cell as text.

    Digits are added until a setting that obeys the rules also obeys them as it is printed.
    """
    if not exact:
        guarded = bool(region.rules) and region.holds([x])[0]
        for more in range(0, EXACT, 2):
            texts = _texts(region, x, more)
            if not guarded or region.holds([_as_printed(region, x, texts)])[0]:
                return texts
    return _texts(region, x, EXACT)


def _texts(region: Region, x: Setting, more_digits: int) -> dict[str, str]:
    texts = {}
    for column, cell in region.flatten(x).items():
        name, _ = region.columns[column]
        absent = region.named and name not in x
        texts[column] = "" if absent else region.variables[name].format(cell, more_digits)
    return texts


def _as_printed(region: Region, x: Setting, texts: Mapping[str, str]) -> Setting:
    """The setting that a person who copies these texts would use."""
    values = dict(x) if region.named else region.plain(x)
    for column, (name, part) in region.columns.items():
        if name in values and region.listed(column) is None:
            number = float(texts[column])
            number = int(number) if isinstance(values[name], int) else number
            values[name] = number if part is None else Parts(values[name] | {part: number})
    return values if region.named else region.assemble(list(values.values()))
