"""The command's entrance."""

import signal
import sys


def main() -> int:
    # While the libraries load there is nothing to tidy, so Ctrl-C can simply end the process.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    from predimp_core import cli

    signal.signal(signal.SIGINT, handler)
    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
