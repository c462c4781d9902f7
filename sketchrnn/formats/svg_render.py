"""SVG as a viewer shows it, by resvg, which is never given the name of another file to open."""

import io
import re
from collections.abc import Container
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from PIL import Image

from sketchrnn.errors import InputError
from sketchrnn.formats.safe_xml import name_of
from sketchrnn.formats.svg_shapes import page_box
from sketchrnn.sketch.sketch import Floats

_SVG = "http://www.w3.org/2000/svg"
_EMBEDDED = tuple(f"data:image/{kind}" for kind in ("png", "jp", "gif", "webp"))


def render(
    root: Element,
    box: Floats,
    side: int,
    text_and_pictures: bool = False,
    without: Container[Element] = (),
) -> Image.Image:
    """RGBA of a box (left, top, width, height) in the root's units; `side` px the longer way."""
    import resvg_py

    width, height = np.maximum(1, np.rint(box[2:] * side / box[2:].max())).astype(int).tolist()
    frame = framed(root, box, text_and_pictures, without)
    frame.attrib |= {"width": str(width), "height": str(height)}
    fonts = text_and_pictures and any(name_of(element) == "text" for element in root.iter())
    try:
        text = ElementTree.tostring(frame, "unicode")
        png = resvg_py.svg_to_bytes(svg_string=text, skip_system_fonts=not fonts, dpi=96)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust is no `Exception`
        raise InputError(f"the SVG cannot be drawn ({error})") from None
    return Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGBA")


def framed(
    root: Element, box: Floats, text_and_pictures: bool = False, without: Container[Element] = ()
) -> Element:
    """An SVG that shows a box (left, top, width, height) of another."""
    frame = Element("svg", preserveAspectRatio="none")
    frame.attrib |= {"xmlns": _SVG, "viewBox": " ".join(map(str, box.tolist()))}
    frame.append(inner := standalone(root, text_and_pictures, without))
    page = page_box(root)
    # The root keeps its own viewport, which percentages refer to, at its own place.
    place = (box if page is None else page).tolist()
    inner.attrib |= dict(zip(("x", "y", "width", "height"), map(str, place)))
    inner.attrib |= {"viewBox": " ".join(map(str, place)), "preserveAspectRatio": "none"}
    inner.attrib.pop("transform", None)
    if paper := re.search(r"background(?:-color)?\s*:([^;]+)", root.get("style", "")):
        corner = dict(zip("xy", map(str, box.tolist())))
        frame.insert(
            0,
            Element(
                "rect", corner, width="100%", height="100%", style=f"fill:{paper[1]};stroke:none"
            ),
        )
    return frame


def standalone(
    element: Element, text_and_pictures: bool = True, without: Container[Element] = ()
) -> Element:
    """A copy without namespaces, which some files lack, and with no link but to itself."""
    copy = Element(name_of(element))
    copy.text, copy.tail = element.text, element.tail
    for name, value in element.items():
        if name.rpartition("}")[2] == "href":
            if value.startswith(("#", *_EMBEDDED * text_and_pictures)):
                copy.set("href", value)
        elif "}" not in name:
            copy.set(name, value)
    if name_of(element) in ("image", "feImage") and not copy.get("href", "").startswith(_EMBEDDED):
        copy.attrib.pop("href", None)  # resvg would take "#name" for the name of a file
    own = (child for child in element if "}" not in child.tag or child.tag.startswith(f"{{{_SVG}"))
    copy.extend(
        standalone(child, text_and_pictures, without) for child in own if child not in without
    )
    return copy
