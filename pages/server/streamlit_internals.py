"""All that relies on private parts of Streamlit. tests/unit/test_internals.py fails if it moves them."""

import logging
import secrets

from starlette.types import Scope
from streamlit.elements.lib.mutable_popover_container import PopoverContainer as PopoverContainer
from streamlit.runtime.scriptrunner import get_script_run_ctx


def is_run_as_a_script() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def discard_upload(file_id: str) -> None:
    """Free an upload, which Streamlit would otherwise keep in memory until its visitor leaves."""
    if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def is_upload(scope: Scope) -> bool:
    return (
        scope["type"] == "http"
        and scope["method"] in ("PUT", "DELETE")
        and "/_stcore/upload_file/" in scope["path"]
    )


def with_xsrf_token(scope: Scope) -> Scope:
    """The request with a cookie and a header that match, which is what Streamlit's check asks for."""
    token = f"2|00000000|{secrets.token_hex(16)}|0".encode()
    others = [header for header in scope["headers"] if header[0] not in (b"cookie", b"x-xsrftoken")]
    return {**scope, "headers": [*others, (b"cookie", b"_streamlit_xsrf=" + token), (b"x-xsrftoken", token)]}


def keep_tracebacks_out_of_the_log() -> None:
    """Stop Streamlit from logging a page's exception, whose message can quote a visitor's data."""
    logging.getLogger("streamlit.error_util").addFilter(lambda record: not record.exc_info)
