"""Open a DataFrame in the app, from a notebook or a script."""

import html
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Self

from gainly.core.api.model import Frame, Model
from gainly.core.evaluation.run import Setup, run
from gainly.core.host.processes import start_helper
from gainly.core.i18n.messages import msg
from gainly.core.reading.frames import as_parquet, frame_of
from gainly.core.recipe.schema import Recipe, changed
from gainly.core.support.errors import GainlyError
from gainly.core.workbench.handover import Handover

_HOST = "127.0.0.1"


def _stop_and_clean_up(process: "subprocess.Popen[bytes]", folder: Path) -> None:
    process.kill()
    process.wait()
    shutil.rmtree(folder, ignore_errors=True)


class Explorer:
    """The app that `explore` started. It runs until `stop` is called, or this Python process ends."""

    def __init__(self, handover: Handover) -> None:
        with socket.socket() as probe:  # Let the system choose a free port.
            probe.bind((_HOST, 0))
            self._port = probe.getsockname()[1]
        self._handover = handover
        self.url = f"http://{_HOST}:{self._port}/?notebook={handover.key}"
        self._final_recipe: Recipe | None = None  # kept by `stop`, which removes the files
        settings = handover.environment | {"STREAMLIT_SERVER_HEADLESS": "true", "GAINLY_STORAGE": "off"}
        self._process = start_helper(
            "gainly.core.cli.notebook", str(self._port), is_detached=True, environment=settings
        )
        self._source = handover.source()
        # Tied to `sys`, this runs when Python exits, and not when the Explorer is collected.
        self._stop = weakref.finalize(sys, _stop_and_clean_up, self._process, handover.folder)

    def __repr__(self) -> str:
        if self._stop.alive:
            return str(msg("Gainly is open at {address}", address=self.url))
        return str(msg("Gainly has stopped."))

    def _repr_html_(self) -> str:
        words = html.escape(repr(self))
        return f'<a href="{self.url}" target="_blank">{words}</a>' if self._stop.alive else words

    def wait(self, timeout: float = 60) -> Self:
        """Wait until the app accepts connections."""
        deadline = time.monotonic() + timeout
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection((_HOST, self._port), timeout):
                return self
            time.sleep(0.1)
        raise GainlyError(msg("The app did not start. Run gainly in a terminal to see why."))

    @property
    def recipe(self) -> Recipe:
        """The recipe as it stands in the app."""
        return self._final_recipe or self._handover.recipe()

    @property
    def model(self) -> Model:
        """The model of the tree on screen, trained again in this process from the same table and recipe."""
        return Model(run(Setup(self._source, self.recipe)).model)

    def stop(self) -> None:
        """Stop the app. Its recipe and model can still be read."""
        self._final_recipe = self.recipe
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def explore(table: Frame, recipe: Recipe | None = None) -> Explorer:
    """Open a table in the app, on the loopback address. Return at once; `Explorer.wait` waits for it."""
    content = as_parquet(frame_of(table))
    if recipe is not None:  # As in `train`, the table has been read already.
        recipe = changed(recipe, {("read",): recipe.read.only("missing").as_dict()})
    handover = Handover(Path(tempfile.mkdtemp(prefix="gainly-")), secrets.token_urlsafe(16))
    try:
        handover.begin(content, recipe)
    except BaseException:
        shutil.rmtree(handover.folder)
        raise
    return Explorer(handover)
