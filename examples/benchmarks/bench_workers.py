"""How much sooner `sagrs bench` ends with two workers, start-up and page included.

    python examples/benchmarks/bench_workers.py [OPTIONS of sagrs bench]

It needs two idle cores.
"""

import subprocess
import sys
import tempfile
import time

OPTIONS = sys.argv[1:] or ["--surrogate", "rbf", "--surrogate", "gp"]


def seconds(workers):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "sagrs", "bench", *OPTIONS, "--output", folder]
        start = time.perf_counter()
        subprocess.run([*command, "--workers", str(workers)], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


one, two = seconds(1), seconds(2)
print(f"one worker {one:.1f} s, two workers {two:.1f} s, ratio {one / two:.2f}")
