"""Can I grow the tree myself? This is Learn, opened at its exercises."""

from gainly.pages.sections.practice.page import show

show("practice", "grow")
