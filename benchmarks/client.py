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
    def __init__(self, socket, address, page, query, secret):
        self.secret = secret
        self.socket = socket
        self.address = address
        self.page = page
        self.query = query
        self.shown = {}
        self.errors = []
        self.session = ""
        self.page_hash = ""
        self.cached = {}  # As a browser does, it keeps large elements, which are then sent as references.

    @property
    def elements(self):
        """The widgets on the page, by their labels."""
        return {
            own.label: own for own in self.shown.values() if getattr(own, "id", "") and hasattr(own, "label")
        }

    async def receive(self):
        message = ForwardMsg.FromString(await self.socket.recv())
        if message.HasField("ref_hash"):
            message.delta.CopyFrom(self.cached[message.ref_hash].delta)
        elif message.metadata.cacheable:
            self.cached[message.hash] = message
        return message

    def note(self, message):
        self.session = self.session or message.new_session.initialize.session_id
        self.page_hash = message.navigation.page_script_hash or self.page_hash
        if message.HasField("page_info_changed"):
            self.query = message.page_info_changed.query_string
        if message.HasField("delta"):
            kind = message.delta.new_element.WhichOneof("type")
            own = self.shown[tuple(message.metadata.delta_path)] = kind and getattr(
                message.delta.new_element, kind
            )
            if kind == "exception" or (kind == "alert" and own.format == own.ERROR):
                self.errors.append(str(own))

    async def rerun(self, *states, waits=True):
        """Return the seconds until the server has sent the page."""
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
            self.note(message := await self.receive())
            sent.add(tuple(message.metadata.delta_path))
            if (
                message.HasField("script_finished")
                and message.script_finished != message.FINISHED_EARLY_FOR_RERUN
            ):
                if not message.metadata.run.fragment_ids:  # A full run removes what it did not send.
                    self.shown = {path: own for path, own in self.shown.items() if path in sent}
                break
        return time.perf_counter() - start

    async def slide(self, label, stop):
        return await self.rerun(WidgetState(id=self.elements[label].id, string_array_value={"data": [stop]}))

    async def enter(self, label, text):
        return await self.rerun(WidgetState(id=self.elements[label].id, string_value=text))

    async def choose(self, label, option):
        return await self.slide(label, option)

    async def press(self, label, texts=(), waits=True):
        typed = [
            WidgetState(id=self.elements[own].id, string_value=text) for own, text in dict(texts).items()
        ]
        return await self.rerun(
            *typed, WidgetState(id=self.elements[label].id, trigger_value=True), waits=waits
        )

    def put(self, path, name, content):
        http = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        cookie = http.open(f"{self.address}/_stcore/health").headers["Set-Cookie"].split(";")[0]
        opening = f'--part\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        headers = {"Cookie": f"{cookie}; {self.secret}", "X-Xsrftoken": cookie.split("=", 1)[1]}
        headers["Content-Type"] = "multipart/form-data; boundary=part"
        body = opening.encode() + content + b"\r\n--part--\r\n"
        http.open(urllib.request.Request(self.address + path, body, headers, method="PUT")).close()

    async def upload(self, label, name, content):
        request = BackMsg(file_urls_request={"file_names": [name], "session_id": self.session})
        await self.socket.send(request.SerializeToString())
        while not (message := await self.receive()).HasField("file_urls_response"):
            pass
        urls = message.file_urls_response.file_urls[0]
        await asyncio.to_thread(self.put, urls.upload_url, name, content)
        files = {"uploaded_file_info": [{"name": name, "file_id": urls.file_id, "file_urls": urls}]}
        return await self.rerun(WidgetState(id=self.elements[label].id, file_uploader_state_value=files))


@asynccontextmanager
async def visiting(address, page, query=""):
    stream = address.replace("http", "ws") + "/_stcore/stream"
    options = {"max_size": None, "proxy": None, "ping_interval": None, "open_timeout": 60}
    options["additional_headers"] = {"Cookie": (secret := f"gainly_secret={secrets.token_urlsafe(32)}")}
    async with connect(stream, subprotocols=["streamlit"], **options) as socket:
        client = Client(socket, address, page, query, secret)
        await client.rerun()
        yield client
