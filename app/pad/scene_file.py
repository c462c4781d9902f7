"""Saving a scene so that it is an ordinary picture to other programs, and reopens exactly here."""

import base64
import io
import re
import zlib
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

import msgspec
import numpy as np
from PIL import PngImagePlugin

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.files import check_output, replacing
from sketchrnn.formats import record, registry, safe_xml, svg_writer
from sketchrnn.formats.page import hex_colour
from sketchrnn.formats.safe_xml import as_xml_text, name_of

from . import painting
from .scene import Colour, Fill, Object, Part, Picture, State, Stroke

FORMAT = 1

_KEY = "sketchrnn-scene"  # the id of an SVG's metadata, a PNG's text, and a record's field
_NOT_SELF_CONTAINED = re.compile(
    rb"url\(|href|<(\w+:)?(style|script|foreignObject|set|animate)|\son\w+\s*=", re.I
)
_MOST_OBJECTS = 500


class _Part(msgspec.Struct, omit_defaults=True):
    points: list[tuple[float, float]]
    colour: Colour = (0, 0, 0)
    width: float = 0  # of a stroke
    ends: tuple[int, ...] = ()  # of a fill
    data: bytes = b""  # of a picture, like the rest
    name: str = ""
    credit: str = ""


class _Object(msgspec.Struct, omit_defaults=True):
    parts: list[_Part]
    lock: str | None = None
    doodle: list[list[tuple[float, float]]] | None = None


class _Scene(msgspec.Struct):
    format: int
    objects: list[_Object]
    background: Colour | None = None
    shown: int = 0  # a checksum of an SVG's shapes, which another program may have changed since


def save(state: State, path: Path, transparent: bool = False) -> str | None:
    """Returns what the format could not hold, if anything."""
    check_output(path)
    kind = path.suffix.lower()
    if kind in (".svg", ".png"):
        with replacing(path) as file:
            if kind == ".svg":
                svg_writer.save_page(_svg(state, transparent), file)
            else:
                text = PngImagePlugin.PngInfo()
                text.add_itxt(_KEY, msgspec.json.encode(_described(state)).decode(), zip=True)
                if credit := _credits(state):
                    text.add_itxt("Copyright", credit)
                painting.picture_of(state, transparent).save(file, "PNG", pnginfo=text)
        return None
    writer, sketches = registry.writer_for(path), []
    whole = writer.fields is None and writer.room is None and not writer.bytes_only
    for each in state.objects:
        lines = (
            each.sketch.strokes if each.strokes and each.sketch else [p.points for p in each.parts]
        )
        alone = _described(state._replace(objects=(each,)))
        if whole or each.strokes:
            sketches.append(
                Sketch(lines, each.lock, info={_KEY: msgspec.to_builtins(alone)} if whole else {})
            )
    if writer.room == 1:
        sketches = [Sketch(stroke for sketch in sketches for stroke in sketch.strokes)]
    sketchrnn.write(sketches, path, scene=True)
    return None if whole else f"{kind} holds the lines alone; SVG keeps colours and pictures too"


def load(path: Path) -> State | None:
    """The scene that the pad saved in a file, or None if it holds something else."""
    try:
        scenes = _scenes_in(path)
        if scenes and scenes[0].format > FORMAT:
            raise InputError("this scene needs a newer sketchrnn")
        objects = tuple(_object(each) for scene in scenes for each in scene.objects)
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    return State(objects, (), scenes[0].background) if scenes else None


def is_blank(path: Path) -> bool:
    """Whether it is a saved scene with nothing in it."""
    return path.stat().st_size < 1000 and b'"objects":[]' in path.read_bytes()


def _scenes_in(path: Path) -> list[_Scene]:
    kind = registry.extension(path)
    if path.suffix.lower() == ".svg":
        with path.open("rb") as file:
            root = safe_xml.parse(file, "svg")
        found = [
            msgspec.json.decode(e.text or "", type=_Scene) for e in root if e.get("id") == _KEY
        ]
        return [scene for scene in found if scene.shown == _checksum(root)]
    if kind == ".png":
        from sketchrnn.formats.picture import open_picture

        with path.open("rb") as file:
            text = open_picture(file, 64)[0].info.get(_KEY)
        return [msgspec.json.decode(str(text), type=_Scene)] if text else []
    scenes: list[_Scene] = []
    if kind in (".ndjson", ".jsonl", ".json", ".csv"):
        for sketch in sketchrnn.read(path):
            if _KEY not in sketch.info or len(scenes) == _MOST_OBJECTS:
                return []
            scenes.append(msgspec.json.decode(record.encode(sketch.info[_KEY]), type=_Scene))
            lines = [p.points for each in scenes[-1].objects for p in each.parts if p.width]
            if lines and Sketch(lines) != sketch:  # it has been finished or moved since
                return []
    return scenes


def _described(state: State, shown: int = 0) -> _Scene:
    objects = []
    for each in state.objects:
        parts = [_Part(**vars(part) | {"points": part.points.tolist()}) for part in each.parts]
        doodle = [s.round(1).tolist() for s in each.doodle.strokes] if each.doodle else None
        objects.append(_Object(parts, each.lock, doodle))
    return _Scene(FORMAT, objects, state.background, shown)


def _object(described: _Object) -> Object:
    parts: list[Part] = []
    for part in described.parts:
        points = Sketch([part.points]).points  # which checks them
        if not all(0 <= level <= 255 for level in part.colour) or not 0 <= part.width < 1000:
            raise InputError("a colour or a width is out of range")
        if part.data and len(points) == 2:
            painting.decoded(part.data, 64)
            parts.append(Picture(points, part.data, part.name, part.credit))
        elif part.ends:
            parts.append(Fill(points, part.ends, part.colour))
        else:
            parts.append(Stroke(points, part.colour, part.width))
    if not parts:
        raise InputError("an object is empty")
    return Object(
        tuple(parts), described.lock, Sketch(described.doodle) if described.doodle else None
    )


def _svg(state: State, transparent: bool) -> Element:
    low, high = painting.frame_of(state) if state.objects else np.array([(0, 0), (1, 1)])
    paper = (*(state.background or (255, 255, 255)), 0 if transparent else 255)
    root = svg_writer.blank_page(low, high - low, 1, paper)
    if credit := _credits(state):
        SubElement(root, "desc").text = as_xml_text(credit)
    if state.background and not transparent:  # slide programs ignore the style of the page
        box = dict(zip(("x", "y", "width", "height"), (f"{v:.10g}" for v in (*low, *(high - low)))))
        SubElement(root, "rect", box, fill=hex_colour(paper))
    for each in state.objects:
        SubElement(root, "g").extend(map(_element, each.parts))
    described = _described(state, _checksum(root))
    SubElement(root, "metadata", id=_KEY).text = as_xml_text(
        msgspec.json.encode(described).decode()
    )
    return root


def _element(part: Part) -> Element:
    if isinstance(part, Stroke):
        (path,) = svg_writer.ink_paths(Sketch([part.points.round(2)]), part.width)
        path.attrib |= {"stroke": hex_colour(part.colour), "stroke-width": f"{part.width:g}"}
        path.attrib |= svg_writer.ROUND_INK
        return path
    if isinstance(part, Fill):
        rings = ("M" + " ".join(f"{x:.2f},{y:.2f}" for x, y in ring) + "Z" for ring in part.rings)
        return Element(
            "path", {"fill-rule": "evenodd"}, d="".join(rings), fill=hex_colour(part.colour)
        )
    (left, top), (width, height) = part.points[0], part.points[1] - part.points[0]
    holder = Element("g", transform=f"translate({left:.2f} {top:.2f}) scale({np.sign(width):g} 1)")
    place = {"width": f"{abs(width):.2f}", "height": f"{height:.2f}", "preserveAspectRatio": "none"}
    SubElement(holder, "title").text = as_xml_text(part.name)
    is_svg = part.data.startswith(b"<")
    if is_svg and not _NOT_SELF_CONTAINED.search(part.data):
        from sketchrnn.formats.svg_render import standalone
        from sketchrnn.search.pictures import picture_box

        inner = safe_xml.parse(io.BytesIO(part.data), "svg")
        box = " ".join(f"{value:g}" for value in picture_box(inner))
        holder.append(inner := standalone(inner))
        inner.attrib |= place | {"x": "0", "y": "0", "viewBox": box}
    else:  # as an image its styles and names cannot touch the rest, and no script of it runs
        kind = "svg+xml" if is_svg else "png" if part.data.startswith(b"\x89") else "jpeg"
        SubElement(
            holder,
            "image",
            place,
            href=f"data:image/{kind};base64,{base64.b64encode(part.data).decode()}",
        )
    return holder


def _checksum(root: Element) -> int:
    shown = (
        (name_of(e), sorted(e.items()))
        for child in root
        if child.get("id") != _KEY
        for e in child.iter()
    )
    return zlib.crc32(repr(list(shown)).encode())


def _credits(state: State) -> str:
    pictures = (part for each in state.objects for part in each.parts if isinstance(part, Picture))
    return " ".join(dict.fromkeys(picture.credit for picture in pictures if picture.credit))
