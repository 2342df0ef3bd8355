"""Drive app.py itself through AppTest, by the labels that a visitor sees."""

import json

from public import ROOT
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget

PAGES = ("data", "prepare", "tree", "evaluate", "compare", "predict")


class Screen:
    def __init__(self, **parameters):
        self.app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
        self.app.query_params.update(parameters)
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception, [(own.value, own.stack_trace[-2:]) for own in self.app.exception]
        return self

    def go(self, page):
        self.app.switch_page(f"pages/{page}.py")
        return self.run()

    @property
    def widgets(self):
        return [own for own in self.app._tree if isinstance(own, Widget)]

    def widget(self, label):
        return next(own for own in self.widgets if own.label == label)

    def set(self, label, value):
        self.widget(label).set_value(value)
        return self.run()

    def click(self, label):
        return self.set(label, True)

    def upload(self, label, path, content=None):
        file = (path.name, path.read_bytes()) if content is None else (path, content)
        return self.set(label, (*file, "application/octet-stream"))

    @property
    def scores(self):
        return {own.label: own.value for own in self.app.metric}

    @property
    def words(self):
        kinds = ("text", "markdown", "caption", "code", "subheader", "error", "warning", "info")
        found = (own.value for kind in kinds for own in getattr(self.app, kind))
        return "\n".join(found).replace("\\", "").replace("\u2060", "")

    def table(self, position=0):
        return self.app.dataframe[position].value

    def chart(self, position=0):
        return json.loads(self.app.get("plotly_chart")[position].proto.spec)["data"]

    @property
    def workspace(self):
        return self.app.session_state["workspace"]
