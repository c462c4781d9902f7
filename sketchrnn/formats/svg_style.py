"""The CSS cascade of an SVG, for the few properties that say how a shape is painted and where."""

from functools import lru_cache
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from sketchrnn.formats.safe_xml import name_of

Style = dict[str, str]

# With any other value than these, only rendering tells whether a shape shows.
HIDING = {
    **dict.fromkeys(("opacity", "stroke-opacity"), "1"),
    **dict.fromkeys(("mask", "clip-path", "filter"), "none"),
    "visibility": "visible",
}
_PAINT = {"fill", "stroke", "stroke-width", "stroke-dasharray"}
_PROPERTIES = {*HIDING, *_PAINT, "display", "transform", "transform-origin"}


def own_styles(root: Element) -> dict[Element, Style]:
    """What attributes, style sheets and `style` set on each element, before inheritance."""
    matcher = _matcher(root)
    styles = {}
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        element = wrapper.etree_element
        declarations = [each for *_, rule in matcher.match(wrapper) for each in rule]
        declarations += _inline(element.get("style", ""))
        style = {name: value for name, value in element.items() if name in _PROPERTIES}
        style |= {name: value for _, name, value in sorted(declarations, key=lambda d: d[0])}
        styles[element] = {n: v.strip().lower() for n, v in style.items() if v.strip() != "inherit"}
    return styles


def is_handed_down(name: str, value: str) -> bool:
    """Whether a shape should know of this property, if it or a group around it has it."""
    return name in _PAINT or HIDING.get(name, value) != value


def _matcher(root: Element) -> cssselect2.Matcher:
    matcher = cssselect2.Matcher()
    sheet = "".join(element.text or "" for element in root.iter() if name_of(element) == "style")
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except cssselect2.SelectorError:
                continue  # as a browser does
            for selector in selectors:
                if not selector.pseudo_element:  # which styles something other than the shape
                    matcher.add_selector(selector, _declarations(rule.content))
    return matcher


@lru_cache(256)  # a drawing program repeats one style on every stroke
def _inline(css: str) -> list[tuple[bool, str, str]]:
    return _declarations(css)


def _declarations(css: str | list[object]) -> list[tuple[bool, str, str]]:
    return [
        (item.important, item.lower_name, tinycss2.serialize(item.value))
        for item in tinycss2.parse_blocks_contents(css)
        if item.type == "declaration" and item.lower_name in _PROPERTIES
    ]
