"""The JSON that the command line prints and the server sends."""

from sketchrnn import Guesses, Match, Matches, Sketch


def recognition(sketch: Sketch, guesses: Guesses, number: int | None = None) -> dict[str, object]:
    listed = [{"word": word, "p": round(p, 6)} for word, p in guesses]
    return {**subject(sketch, number), "guesses": listed, "unknown": guesses.unknown}


def search(sketch: Sketch, matches: Matches, number: int | None = None) -> dict[str, object]:
    tags = [{"word": word, "p": round(p, 6)} for word, p in matches.tags]
    found = {"matches": list(map(_match, matches)), "unknown": matches.unknown}
    return subject(sketch, number) | found | ({"tags": tags} if tags else {})


def subject(sketch: Sketch, number: int | None) -> dict[str, object]:
    """Which drawing a line is about. `number` is given for one of several in its file."""
    which = {"number": number, "word": sketch.word} if number else {}
    key = {"key_id": sketch.info["key_id"]} if "key_id" in sketch.info else {}
    return {"source": sketch.source, **which, **key}


def _match(match: Match) -> dict[str, object]:
    path, number, word = match.item
    drawing = {"number": number, "word": word} if number else {}
    return {"path": str(path), "name": match.item.name, "score": round(match.score, 6), **drawing}
