"""The CSS cascade of an SVG, for the few properties that decide whether a shape shows."""

from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from sketchrnn.formats.markup import name_of

Style = dict[str, str]

INHERITED = ("fill", "stroke", "visibility", "fill-opacity", "stroke-opacity", "stroke-width")
_PROPERTIES = {*INHERITED, "display", "opacity", "transform"}


def own_styles(root: Element) -> dict[Element, Style]:
    """What attributes, style sheets and `style` set on each element, before inheritance."""
    matcher = _matcher(root)
    styles = {}
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        element = wrapper.etree_element
        declarations = [each for *_, rule in matcher.match(wrapper) for each in rule]
        declarations += _declarations(element.get("style", ""))
        style = {name: value for name, value in element.items() if name in _PROPERTIES}
        style |= {name: value for _, name, value in sorted(declarations, key=lambda d: d[0])}
        styles[element] = {n: v.strip().lower() for n, v in style.items() if v.strip() != "inherit"}
    return styles


def is_zero(value: str | None) -> bool:
    """For an opacity or a width, in any unit."""
    number = (value or "").rstrip("%abcdefghijklmnopqrstuvwxyz")
    return bool(number) and not number.strip("+-0.")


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
                matcher.add_selector(selector, _declarations(rule.content))
    return matcher


def _declarations(css: str | list[object]) -> list[tuple[bool, str, str]]:
    return [
        (item.important, item.lower_name, tinycss2.serialize(item.value))
        for item in tinycss2.parse_blocks_contents(css)
        if item.type == "declaration" and item.lower_name in _PROPERTIES
    ]
