"""The `fewop` command. It lives outside the package, so that it need not wait for NumPy to load."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "fewop", "bin", "fewop")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["fewop", *sys.argv[1:]])
