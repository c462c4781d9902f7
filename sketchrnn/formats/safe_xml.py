"""Parsing XML within limits. The parser never fetches an entity, a DTD or anything else."""

import re
from typing import BinaryIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sketchrnn.errors import InputError
from sketchrnn.formats.registry import read_whole

MAX_BYTES = 64 << 20
MAX_TAGS = 400_000

_ENTITY = re.compile(rb"""<!ENTITY\s[^"'>]{0,200}("[^"]*"|'[^']*')""")
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_xml_text(text: str) -> str:
    """With a replacement for each character that XML cannot hold."""
    return _NOT_XML.sub("\ufffd", text)


def parse(file: BinaryIO, root_name: str) -> Element:
    data = read_whole(file, MAX_BYTES)
    if data.count(b"<") > MAX_TAGS:
        raise InputError(f"has more than {MAX_TAGS:,} tags")
    # Illustrator declares entities, so they cannot be banned; only those that multiply are.
    entities = _ENTITY.findall(data)
    longest = max(map(len, entities), default=0)
    if any(b"&" in text for text in entities) or longest * data.count(b"&") > MAX_BYTES:
        raise InputError("its XML entities expand too far")
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"the XML is malformed or cut off ({error})") from None
    if name_of(root) != root_name:
        raise InputError(f"its root element is <{name_of(root)}>, not <{root_name}>")
    return root


def name_of(element: Element) -> str:
    """Without its namespace."""
    return element.tag.rpartition("}")[2]
