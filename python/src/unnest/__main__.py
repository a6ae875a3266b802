"""The unnest command."""

import os
import signal
import subprocess
import sys

from ._child import binary


def main() -> None:
    command = [binary(), *sys.argv[1:]]
    if sys.platform == "win32":
        # Windows cannot replace a process. Ctrl-C reaches the child too, which then ends by itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
