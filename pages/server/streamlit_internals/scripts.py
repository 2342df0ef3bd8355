"""What a run of the script needs of its session."""

from collections.abc import Callable
from functools import partial

from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx


def is_run_as_a_script() -> bool:
    """Tell whether Streamlit is running the caller as a page's script, as opposed to importing it."""
    return get_script_run_ctx(suppress_warning=True) is not None


def discard_upload(file_id: str) -> None:
    """Free an upload, which Streamlit would otherwise keep in memory until its visitor leaves."""
    if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def connection_check() -> Callable[[], bool]:
    """Make a function with which any thread can ask whether this visitor's tab is still connected."""
    context = get_script_run_ctx()
    if context is None or not Runtime.exists():
        return lambda: True
    return partial(Runtime.instance().is_active_session, context.session_id)
