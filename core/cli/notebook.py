"""Serve the app for `explore`. It ends with the notebook's process, which closes its input."""

import os
import shutil
import sys
import threading

from gainly.core.cli.main import main
from gainly.core.workbench.handover import Handover


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(Handover.folder_of_this_process(), ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    main(["--port", sys.argv[1]])
