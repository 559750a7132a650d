"""Stands in for a simulator: a made-up wing, and a solver that sometimes hangs or crashes.

    sagrs run --space space.toml --timeout 2 --min drag --constraint "lift >= 0.8" \
        --budget 60 --workers 2 -- python simulate.py --angle {angle} --camber {camber} --tip {tip}

The least drag with enough lift is 0.0322, at an angle of 4.5, a camber of 0.035 and a winglet.
"""

import argparse
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("--angle", type=float, required=True)
parser.add_argument("--camber", type=float, required=True)
parser.add_argument("--tip", choices=["square", "round", "winglet"], required=True)
wing = parser.parse_args()

print("meshing")
if wing.camber > 0.09:
    sys.exit("the mesh folds over itself")
if wing.angle > 12:
    print("the flow separates; iterating")
    subprocess.run([sys.executable, "-c", "import time; time.sleep(3600)"])

lift = 0.1 * wing.angle + 10 * wing.camber
induced = {"square": 0.045, "round": 0.04, "winglet": 0.03}[wing.tip] * lift**2
drag = 0.013 + induced + 4 * (wing.camber - 0.035) ** 2

Path("forces.csv").write_text(f"lift,drag\n{lift},{drag}\n")
print(f"drag = {drag:.6f}")
print(f"lift = {lift:.6f}")
print(f"lift_shortfall = {0.8 - lift:.6f}")
