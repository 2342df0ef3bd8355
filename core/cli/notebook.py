"""Serve the app for `explore`. It ends with the notebook's process."""

import shutil
import sys

from gainly.core.cli.main import main
from gainly.core.host.processes import end_with_the_parent
from gainly.core.workbench.handover import Handover

if __name__ == "__main__":
    end_with_the_parent(lambda: shutil.rmtree(Handover.folder_of_this_process(), ignore_errors=True))
    main(["--port", sys.argv[1]])
