"""Builds the default gallery, models/openmoji and its index, from OpenMoji's npm package.

npm pack openmoji@17 && tar xf openmoji-*.tgz && python scripts/build_gallery.py package
"""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import sketchrnn
from sketchrnn.search import openmoji, store

GROUPS = {"smileys-emotion", "people-body", "animals-nature", "food-drink", "travel-places"}
GROUPS |= {"activities", "objects"}
SUBGROUPS = {"arrow", "math", "punctuation", "currency", "other-symbol", "religion", "warning"}
SUBGROUPS |= {"gender", "geometric", "flag", "regional-indicator"}
# Variants that differ only in colour, time or gender would crowd the row; the last two are rude.
LEFT_OUT = re.compile(
    r"^(?!red|hollow)\w+( \w+)? (circle|square|diamond)$|^(?!red|broken)\w+( blue)? heart$|"
    r"-thirty$|^(?!three)\w+ o.clock$|^(wo)?m[ae]n[ :]|^family:|^kiss:|^couple with|: \w+ hair|"
    r"facing right|^Japanese .*button|^(middle finger|cigarette)$"
)


def main(package: Path) -> None:
    entries = [
        entry
        for entry in json.loads((package / "data/openmoji.json").read_text("utf-8"))
        if entry["group"] in GROUPS or entry["subgroups"] in SUBGROUPS
        if not entry["skintone"] and not LEFT_OUT.search(entry["annotation"])
    ]
    folder = openmoji.folder()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copy(package / "LICENSE.txt", folder)
    rows = []
    for entry in entries:
        shutil.copy(package / f"color/svg/{entry['hexcode']}.svg", folder)
        title = entry["annotation"].replace("regional indicator", "letter")
        rows.append(f"{entry['hexcode']}\t{title}\t{entry['tags']}, {entry['openmoji_tags']}\n")
    (folder / "names.tsv").write_text("".join(rows), "utf-8")

    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        built = Path(scratch, "gallery.index")
        summary = sketchrnn.index([folder], built, sketchrnn.load())
        with store.opened(built) as database:
            with database:
                # The pictures stay in their package, wherever that is installed.
                for (path,) in database.execute("SELECT path FROM files").fetchall():
                    name = os.fsencode(Path(os.fsdecode(path)).name)
                    change = "UPDATE files SET path = ?, folder = X'', modified = 0 WHERE path = ?"
                    database.execute(change, [name, path])
                database.execute("DELETE FROM thumbnails")
                database.execute("INSERT INTO settings VALUES ('package', 'openmoji')")
            database.execute("VACUUM")
        built.replace(store.bundled_index())
    print(f"{summary.added} pictures; {summary.problems}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
