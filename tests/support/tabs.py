"""A browser's tab without the browser: a workspace whose work is stored."""

from gainly.core.server.autosave import Autosave
from gainly.core.support.cache import StageCache
from gainly.core.workbench.workspace import Workspace

CACHE, SECRET = StageCache(10**8), "s" * 43


class Tab:
    def __init__(self, storage, parameters=None, secret=SECRET):
        self.workspace, self.autosave = Workspace(CACHE), Autosave(storage.of_visitor(secret))
        if parameters is not None and (key := self.autosave.key_for_address(parameters)):
            self.do(self.autosave.restore, key)

    def do(self, action, *arguments):
        action(self.workspace, *arguments)
        self.workspace.apply_pending()
        self.autosave.save(self.workspace)
        return self

    def depth(self, depth):
        return self.do(Workspace.change, {("tree", "max_depth"): depth})

    @property
    def address(self):
        return {"work": self.autosave.key_of_open_table(self.workspace.state)}
