"""A server that notes a shared page in the file `shared`, and is never idle while `busy` says so."""

from pathlib import Path

from gainly.core.cli.main import main
from gainly.core.server.queueing import PageQueue
from gainly.pages.server.streamlit_internals.tab import Tab

send_shared, is_idle, folder = Tab.send_shared, PageQueue.is_idle, Path.cwd()


def noted(*arguments):
    (folder / "shared").write_text("yes")
    send_shared(*arguments)


if __name__ == "__main__":
    Tab.send_shared = noted
    PageQueue.is_idle = lambda queue: is_idle(queue) and not (folder / "busy").read_text()
    main()
