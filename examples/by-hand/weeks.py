"""Two goals by hand, a sheet a week. A made-up formula stands in for the laboratory.

    python examples/by-hand/weeks.py FOLDER

It prints each command as you would type it, and leaves the study and the sheets in FOLDER.
"""

import csv
import math
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def measure(row):
    """The yield in per cent, the cost and the impurity. Hot acetone boils off, and is a loss."""
    heat, hours, catalyst = (float(row[name]) for name in ("heat", "hours", "catalyst"))
    if heat > 100 and float(row["solvent.acetone"]) > 0.5:
        return {"yield": "failed"}
    conversion = 1 - math.exp(-hours * math.sqrt(catalyst) * math.exp((heat - 90) / 25))
    purity = math.exp(-(((heat - 70) / 60) ** 2) - (float(row["solvent.water"]) - 0.3) ** 2)
    base = {"carbonate": 0.85, "acetate": 0.7, "phosphate": 1.0}[row["base"]]
    return {
        "yield": round(100 * conversion * purity * base, 1),
        "cost": round(catalyst + heat * hours / 100, 2),
        "impurity": round(0.01 * math.exp((heat - 40) / 30), 4),
    }


def fill_in(sheet):
    """What you would do in a spreadsheet program."""
    rows = list(csv.DictReader(sheet.read_text().splitlines()))
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | measure(row) for row in rows)


def main(folder, weeks=4):
    def sagrs(line):
        print(f"\n$ sagrs {line}", flush=True)
        subprocess.run([sys.executable, "-m", "sagrs", *shlex.split(line)], cwd=folder, check=True)

    folder.mkdir(exist_ok=True)
    for name in ("space.toml", "earlier.csv"):
        shutil.copy(Path(__file__).with_name(name), folder)
    goals = '--max yield --min cost --constraint "impurity <= 0.05"'
    sagrs(f"tell reaction.db --space space.toml {goals} --import earlier.csv")
    for week in range(1, weeks + 1):
        sagrs(f"ask reaction.db -n 6 --sheet week{week}.csv --seed 1")
        fill_in(folder / f"week{week}.csv")
        sagrs(f"tell reaction.db --sheet week{week}.csv")
    sagrs("show reaction.db")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "reaction"))
