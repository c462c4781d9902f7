"""Quick, Draw!'s `.bin`: simplified drawings back to back, named only by their file."""

import struct
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import BinaryIO

import numpy as np

from sketchrnn.errors import InputError
from sketchrnn.sketch.prepare import fit_to_uint8
from sketchrnn.sketch.sketch import Sketch, check_point_count

_HEADER = struct.Struct("<Q2sbIH")  # key, country, recognised, Unix time, stroke count
_COUNT = struct.Struct("<H")
_MOST = 0xFFFF


def read(file: BinaryIO) -> Iterator[Sketch | InputError]:
    number = 0
    while header := file.read(_HEADER.size):
        number += 1
        try:
            key, country, recognized, time, stroke_count = _HEADER.unpack(header)
            if recognized not in (0, 1) or not stroke_count:
                raise InputError("not in Quick, Draw!'s binary format")
            xs, ys, ends = bytearray(), bytearray(), []
            for _ in range(stroke_count):
                (count,) = _COUNT.unpack(file.read(2))
                data = file.read(2 * count)
                if len(data) < 2 * count:
                    raise struct.error
                if count:
                    xs += data[:count]
                    ys += data[count:]
                    ends.append(len(xs))
                    check_point_count(len(xs))
            points = np.frombuffer(xs + ys, np.uint8).reshape(2, -1).T.astype(np.float64)
            info: dict[str, object] = {"recognized": bool(recognized)}
            if key:
                info["key_id"] = str(key)
            if country.isalpha():
                info["countrycode"] = country.decode()
            if time:
                info["timestamp"] = f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} UTC"
            sketch = Sketch.from_points(points, ends, info=info)
        except struct.error:
            raise InputError(f"drawing {number}: the file is cut off") from None
        except InputError as error:  # records have no markers, so there is no going on
            raise InputError(f"drawing {number}: {error}") from None
        yield sketch


def write(sketches: Iterable[Sketch], file: BinaryIO) -> None:
    """The format holds whole numbers from 0 to 255, so any other drawing is simplified to fit."""
    for sketch in sketches:
        strokes = fit_to_uint8(sketch).strokes
        if max(len(strokes), *map(len, strokes)) > _MOST:
            raise InputError(f".bin holds at most {_MOST:,} strokes, of as many points each")
        key = str(sketch.info.get("key_id", ""))
        number = int(key) if key.isdecimal() and len(key) < 21 and int(key) < 1 << 64 else 0
        recognized = sketch.info.get("recognized") is not False
        country = str(sketch.info.get("countrycode", "")).encode("ascii", "replace")
        time = _unix_time(sketch.info.get("timestamp"))
        file.write(_HEADER.pack(number, country, recognized, time, len(strokes)))
        for stroke in strokes:
            file.write(_COUNT.pack(len(stroke)) + stroke.T.astype(np.uint8).tobytes())


def _unix_time(stamp: object) -> int:
    """In whole seconds, or 0 for none."""
    try:
        if not isinstance(stamp, int | float):
            moment = datetime.fromisoformat(str(stamp).removesuffix(" UTC"))
            stamp = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        return 0
    return int(stamp) if 0 <= stamp < 1 << 32 else 0
