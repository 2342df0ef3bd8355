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


def _end(process: "subprocess.Popen[bytes]", folder: Path) -> None:
    process.kill()
    process.wait()
    shutil.rmtree(folder, ignore_errors=True)


class Explorer:
    """The running app. It ends with `stop`, or with this Python process."""

    def __init__(self, handover: Handover) -> None:
        with socket.socket() as probe:
            probe.bind((_HOST, 0))
            self._port = probe.getsockname()[1]
        self._handover, self.url = handover, f"http://{_HOST}:{self._port}/?notebook={handover.key}"
        self._last: Recipe | None = None
        settings = handover.environment | {"STREAMLIT_SERVER_HEADLESS": "true", "GAINLY_STORAGE": "off"}
        self._process = start_helper(
            "gainly.core.cli.notebook", str(self._port), is_detached=True, environment=settings
        )
        self._source = handover.source()
        self._stop = weakref.finalize(sys, _end, self._process, handover.folder)

    def __repr__(self) -> str:
        return str(
            msg("Gainly is open at {address}", address=self.url)
            if self._stop.alive
            else msg("Gainly has stopped.")
        )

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
        return self._last or self._handover.recipe()

    @property
    def model(self) -> Model:
        """The tree on screen. The same table and recipe give it here too."""
        return Model(run(Setup(self._source, self.recipe)).model)

    def stop(self) -> None:
        """Stop the app. Its recipe and model can still be read."""
        self._last = self.recipe
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def explore(table: Frame, recipe: Recipe | None = None) -> Explorer:
    """Start the app on the loopback address, and return at once."""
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
