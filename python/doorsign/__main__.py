"""The doorsign command."""

import signal
import sys

from doorsign import _core


def main() -> None:
    # Python's handler would only run once the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_core.main(sys.argv))


if __name__ == "__main__":
    main()
