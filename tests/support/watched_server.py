"""A server that notes a shared page in the file `shared`.

While the file `busy` is not empty, the server is never idle. If that says "slow", it announces every run.
"""

from pathlib import Path

from gainly.core.cli.main import main
from gainly.core.server.queueing import PageQueue
from gainly.pages.server.streamlit_internals.quick_runs import QuickRuns
from gainly.pages.server.streamlit_internals.tab import Tab

send_shared, is_idle, folder = Tab.send_shared, PageQueue.is_idle, Path.cwd()
to_send = QuickRuns.to_send


def noted(*arguments):
    (folder / "shared").write_text("yes")
    send_shared(*arguments)


def announced_if_slow(quick, messages):
    return list(messages) if (folder / "busy").read_text() == "slow" else to_send(quick, messages)


if __name__ == "__main__":
    Tab.send_shared = noted
    PageQueue.is_idle = lambda queue: is_idle(queue) and not (folder / "busy").read_text()
    QuickRuns.to_send = announced_if_slow
    main()
