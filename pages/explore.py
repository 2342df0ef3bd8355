"""The whole loop on one screen: move an edge, a group or a threshold, and see the tree follow."""

from gainly.pages.frame.page import frame
from gainly.pages.sections.explore import linked

with frame("explore") as viewed:
    linked.show(viewed)
