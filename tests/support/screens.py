"""Drive app.py itself through AppTest, by the labels that a visitor sees."""

import io
import json
import re

import pandas as pd
from public import ROOT
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget

PAGES = ("explore", "data", "prepare", "tree", "evaluate", "compare", "predict", "practice")


class Screen:
    def __init__(self, **parameters):
        self.app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
        self.app.query_params.update(parameters)
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception, [
            (element.value, element.stack_trace[-2:]) for element in self.app.exception
        ]
        return self

    def go(self, page):
        self.app.switch_page(f"pages/{page}.py")
        return self.run()

    @property
    def widgets(self):
        return [element for element in self.app._tree if isinstance(element, Widget)]

    def widget(self, label):
        return next(element for element in self.widgets if element.label.replace("\\", "") == label)

    def set(self, label, value):
        self.widget(label).set_value(value)
        return self.run()

    def click(self, label):
        return self.set(label, True)

    def disclose(self, *keys):
        """Open expanders, which AppTest cannot click."""
        self.app.session_state["visit"].disclosed = dict.fromkeys(keys, True)
        return self.run()

    def component(self, name):
        """The data that the first component of this kind was given."""
        found = (element.proto for element in self.app.get("bidi_component"))
        return next(json.loads(proto.json) for proto in found if proto.component_name == f"gainly_{name}")

    @property
    def matrix(self):
        return [[cell["count"] for cell in row] for row in self.component("matrix")["rows"]]

    def upload(self, label, path, content=None):
        file = (path.name, path.read_bytes()) if content is None else (path, content)
        return self.set(label, (*file, "application/octet-stream"))

    @property
    def scores(self):
        return {re.sub(r" \\?\(.* empty\\?\)", "", metric.label): metric.value for metric in self.app.metric}

    @property
    def words(self):
        kinds = ("text", "markdown", "caption", "latex", "subheader", "error", "warning", "info", "success")
        found = (element.value for kind in kinds for element in getattr(self.app, kind))
        return "\n".join(found).replace("\\", "").replace("\u2060", "")

    def table(self, position=0):
        return self.app.dataframe[position].value

    def narrow_table(self):
        pages = (element.proto.body for element in self.app.get("html"))
        return pd.read_html(
            io.StringIO(next(page for page in pages if page.startswith('<div class="narrow'))),
            keep_default_na=False,
        )[0]

    def sweeping(self):
        return self.disclose("more of the size").set("Way to compare", "size").set("What to try", "sweep")

    def chart(self, position=0):
        return json.loads(self.app.get("plotly_chart")[position].proto.spec)["data"]

    @property
    def workspace(self):
        return self.app.session_state["workspace"]
