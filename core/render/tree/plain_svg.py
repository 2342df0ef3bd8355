"""Turn a drawing into plain SVG 1.1, whose every element carries its own style. Few programs know CSS."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from xml.etree.ElementTree import Element

from gainly.core.render.palette import LOW_TO_HIGH

STYLE = files(__package__).joinpath("tree.css").read_text(encoding="utf-8")

_ONLY_IN_BROWSERS = ("filter", "white-space")
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef]")
# Some programs try only the first font, so such text must name its own.
_CJK_FONTS = "'Noto Sans CJK SC', 'Microsoft YaHei', 'PingFang SC', 'WenQuanYi Micro Hei', SimHei, sans-serif"
_JOINED = re.compile("[\u0900-\u109f\u1780-\u17ff]")  # These scripts are shaped well only within one font.
_GREYS = ("#111111", "#bbbbbb", "#666666", "#e0e0e0", "#3c3c3c", "#909090")
_LIGHT_TO_DARK = ("#cccccc", "#a0a0a0", "#747474", "#484848", "#111111")
Selector = tuple[frozenset[str], ...]  # from the outermost element in: a tag, or classes with their points


@cache
def _rules() -> list[tuple[Selector, dict[str, str]]]:
    """The style sheet's rules, the least specific first."""
    css = re.sub(r"var\(--\w+, (#\w+)\)", r"\1", re.sub(r"/\*.*?\*/", "", STYLE))
    rules = []
    for selectors, body in re.findall(r"([^{}]+)\{([^}]*)\}", css):
        style = {
            key: value
            for key, value in re.findall(r"([\w-]+): ([^;]+);", body)
            if key not in _ONLY_IN_BROWSERS
        }
        for selector in selectors.split(","):
            steps = tuple(frozenset(re.findall(r"\.?\w+", step)) for step in selector.split())
            rules.append((selector.count("."), steps, style))
    return [rule[1:] for rule in sorted(rules, key=lambda rule: rule[0])]


def _matches(selector: Selector, path: Sequence[frozenset[str]]) -> bool:
    ancestors = iter(path[:-1])
    return selector[-1] <= path[-1] and all(
        any(step <= above for above in ancestors) for step in selector[:-1]
    )


@cache
def _style_at(path: Selector) -> dict[str, str]:
    return {
        key: value for selector, style in _rules() if _matches(selector, path) for key, value in style.items()
    }


def _restyle(element: Element, above: Selector) -> None:
    path = (*above, frozenset({element.tag, *(f".{name}" for name in element.get("class", "").split())}))
    kept = {key: value for key, value in element.items() if not key.startswith("data-")}
    element.attrib = kept | _style_at(path)
    if element.tag == "text" and _CJK.search("".join(element.itertext())):
        element.set("font-family", _CJK_FONTS)
    elif element.tag == "text" and (letter := _JOINED.search("".join(element.itertext()))):
        script = unicodedata.name(letter[0], "").partition(" ")[0].title()
        element.set(
            "font-family", f"'Noto Sans {script}', 'Nirmala UI', '{script} Sangam MN', Arial, sans-serif"
        )
    for child in element:
        _restyle(child, path)


def _without_colour(root: Element, colours: Sequence[str]) -> None:
    """Turn a drawing grey. Each class keeps its own grey in the bars, and a leaf's text names its class."""
    greys = {colour: _GREYS[position % len(_GREYS)] for position, colour in enumerate(colours)}
    greys |= dict(zip(LOW_TO_HIGH, _LIGHT_TO_DARK, strict=True))
    for element in root.iter():
        fill = element.get("fill", "none")
        if element.get("class") == "tint":
            element.set("fill", "#aaaaaa")
        elif fill not in ("none", "#fff"):
            is_handle = element.tag == "rect" and "rx" in element.attrib
            element.set("fill", "#eeeeee" if is_handle else greys.get(fill, "#000000"))
        if "stroke" in element.attrib:
            element.set("stroke", "#777777" if element.tag == "path" else "#000000")


def as_plain_svg(root: Element, for_print: bool, colours: Sequence[str]) -> Element:
    _restyle(root, ())
    if for_print:
        _without_colour(root, colours)
    root.attrib |= {"version": "1.1", "xml:space": "preserve"}
    root.insert(0, Element("rect", width=root.attrib["width"], height=root.attrib["height"], fill="#fff"))
    return root
