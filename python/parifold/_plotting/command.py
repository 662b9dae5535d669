"""Draw the error rates in result files, with their 95% intervals and the Shannon limit."""

import argparse
import sys

from .._errors import InputError
from .figure import plot


def main() -> int:
    parser = argparse.ArgumentParser(prog="parifold-plot", description=__doc__)
    parser.add_argument("results", nargs="+", metavar="RESULTS.csv", help="from simulate --results")
    parser.add_argument("output", metavar="OUT.png", help="or .pdf, .svg or .eps")
    parser.add_argument("--label", action="append", help="names a curve; give one for each")
    parser.add_argument("--title")
    parser.add_argument("--no-ber", action="store_true", help="leave out the bit error rates")
    parser.add_argument("--no-shannon", action="store_true", help="leave out the Shannon limits")
    parser.add_argument("--bound", action="store_true", help="add the finite-length bounds")
    parser.add_argument(
        "--other",
        nargs=2,
        action="append",
        default=[],
        metavar=("LABEL", "POINTS.csv"),
        help="adds another decoder's points, from columns such as ebn0, fer and ber",
    )
    arguments = parser.parse_args()
    try:
        plot(
            arguments.results,
            arguments.output,
            labels=arguments.label,
            title=arguments.title,
            ber=not arguments.no_ber,
            shannon=not arguments.no_shannon,
            bound=arguments.bound,
            others=dict(arguments.other),
        )
    except InputError as error:
        print(f"parifold-plot: {error}", file=sys.stderr)
        return 2
    return 0
