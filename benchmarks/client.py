"""A visitor without a browser: it speaks Streamlit's protocol, so that a hundred fit beside the server."""

import asyncio
import secrets
import time
import urllib.request
from contextlib import asynccontextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect


class Client:
    def __init__(self, socket, address, page, query, secret_cookie):
        self.secret_cookie = secret_cookie
        self.socket = socket
        self.address = address
        self.page = page
        self.query = query
        self.shown = {}  # the page's elements, by their delta paths
        self.errors = []
        self.session = ""
        self.page_hash = ""
        self.cached = {}  # As a browser does, it keeps large elements, which are then sent as references.

    @property
    def elements(self):
        """The widgets on the page, by their labels."""
        return {
            element.label: element
            for element in self.shown.values()
            if getattr(element, "id", "") and hasattr(element, "label")
        }

    async def receive(self):
        message = ForwardMsg.FromString(await self.socket.recv())
        if message.HasField("ref_hash"):
            message.delta.CopyFrom(self.cached[message.ref_hash].delta)
        elif message.metadata.cacheable:
            self.cached[message.hash] = message
        return message

    def apply_message(self, message):
        """Keep what a message says about the session, the address and the page's elements."""
        self.session = self.session or message.new_session.initialize.session_id
        self.page_hash = message.navigation.page_script_hash or self.page_hash
        if message.HasField("page_info_changed"):
            self.query = message.page_info_changed.query_string
        if message.HasField("delta"):
            kind = message.delta.new_element.WhichOneof("type")
            element = getattr(message.delta.new_element, kind) if kind else None
            self.shown[tuple(message.metadata.delta_path)] = element
            if kind == "exception" or (kind == "alert" and element.format == element.ERROR):
                self.errors.append(str(element))

    async def rerun(self, *states, waits=True):
        """Rerun the page with these widget states, and give the seconds until the server has sent it."""
        start = time.perf_counter()
        request = BackMsg()
        sent = set()
        request.rerun_script.page_name = self.page
        request.rerun_script.query_string = self.query
        request.rerun_script.page_script_hash = self.page_hash
        request.rerun_script.widget_states.widgets.extend(states)
        request.rerun_script.cached_message_hashes.extend(self.cached)
        await self.socket.send(request.SerializeToString())
        while waits:
            message = await self.receive()
            self.apply_message(message)
            sent.add(tuple(message.metadata.delta_path))
            if (
                message.HasField("script_finished")
                and message.script_finished != message.FINISHED_EARLY_FOR_RERUN
            ):
                if not message.metadata.run.fragment_ids:  # A full run removes what it did not send.
                    self.shown = {path: element for path, element in self.shown.items() if path in sent}
                break
        return time.perf_counter() - start

    async def slide(self, label, stop):
        return await self.rerun(WidgetState(id=self.elements[label].id, string_array_value={"data": [stop]}))

    async def enter(self, label, text):
        return await self.rerun(WidgetState(id=self.elements[label].id, string_value=text))

    async def choose(self, label, option):
        return await self.slide(label, option)

    async def press(self, label, texts=(), waits=True):
        """Press a button. `texts` holds what is typed into its form, by the label of each field."""
        typed = [
            WidgetState(id=self.elements[field].id, string_value=text) for field, text in dict(texts).items()
        ]
        return await self.rerun(
            *typed, WidgetState(id=self.elements[label].id, trigger_value=True), waits=waits
        )

    def put_file(self, path, name, content):
        http = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        xsrf_cookie = http.open(f"{self.address}/_stcore/health").headers["Set-Cookie"].split(";")[0]
        opening = f'--part\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        headers = {
            "Cookie": f"{xsrf_cookie}; {self.secret_cookie}",
            "X-Xsrftoken": xsrf_cookie.split("=", 1)[1],
        }
        headers["Content-Type"] = "multipart/form-data; boundary=part"
        body = opening.encode() + content + b"\r\n--part--\r\n"
        http.open(urllib.request.Request(self.address + path, body, headers, method="PUT")).close()

    async def upload(self, label, name, content):
        request = BackMsg(file_urls_request={"file_names": [name], "session_id": self.session})
        await self.socket.send(request.SerializeToString())
        message = await self.receive()
        while not message.HasField("file_urls_response"):
            message = await self.receive()
        urls = message.file_urls_response.file_urls[0]
        await asyncio.to_thread(self.put_file, urls.upload_url, name, content)
        files = {"uploaded_file_info": [{"name": name, "file_id": urls.file_id, "file_urls": urls}]}
        return await self.rerun(WidgetState(id=self.elements[label].id, file_uploader_state_value=files))


@asynccontextmanager
async def visiting(address, page, query=""):
    """Connect as a new visitor, load the page, and yield the client."""
    stream = address.replace("http", "ws") + "/_stcore/stream"
    options = {"max_size": None, "proxy": None, "ping_interval": None, "open_timeout": 60}
    secret_cookie = f"gainly_secret={secrets.token_urlsafe(32)}"
    options["additional_headers"] = {"Cookie": secret_cookie}
    async with connect(stream, subprotocols=["streamlit"], **options) as socket:
        client = Client(socket, address, page, query, secret_cookie)
        await client.rerun()
        yield client
