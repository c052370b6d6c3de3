"""Time each command and function beside its peers, and print the ratios with their targets as Markdown.

    python benchmarks/speed.py [CASE...] [--scale 0.1] [--data FOLDER]

Use an idle machine. The peers are installed on first use, each in its own environment.
"""

import argparse
import compileall
import math
import sys
import tempfile
from pathlib import Path

from timing import markdown
from timing.bench import Bench
from timing.cases import CASES


def arguments() -> argparse.Namespace:
    cases = "cases:\n" + "\n".join(f"  {name:14}{case.__doc__}" for name, case in CASES.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=cases, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="without any, all are run")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the sizes")
    parser.add_argument("--data", type=Path, help="real sets, in the folders fuse/, link/ and schemas/")
    parser.add_argument("--peers", type=Path, default=Path(__file__).parents[1] / ".peers", help="their environments")
    parser.add_argument("--patience", type=float, default=300, help="the seconds after which a run counts as failed")
    given = parser.parse_args()
    if unknown := set(given.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}. Choose from {', '.join(CASES)}")
    return given


def main() -> None:
    given = arguments()
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)  # as pip has done for the peers
    bench = Bench(given.scale, given.patience, given.peers.resolve(), given.data and given.data.resolve())
    for name in given.cases or CASES:
        with tempfile.TemporaryDirectory() as work:
            bench.work = Path(work)
            CASES[name](bench)
    print(markdown.page(bench))
    sys.exit(any(math.isnan(timing.wall) for timing in bench.timings))


if __name__ == "__main__":
    main()
