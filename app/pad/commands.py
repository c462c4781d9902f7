"""What each action does, including those that need a dialog or a file."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from itertools import count, islice
from pathlib import Path

import numpy as np
from PIL import Image

import sketchrnn
from sketchrnn import InputError, Item, Sketch, TaughtModel
from sketchrnn.files import replacing
from sketchrnn.formats.writing import file_stem
from sketchrnn.loading import is_model_file
from sketchrnn.sketch.render import portrait

from . import actions, painting, scene_file
from .autosave import read_canvas, state_folder
from .browser import Browser, Entry, Sheet
from .canvas import Canvas
from .dialogs import Dialogs
from .scene import Object, Scene, State, Stroke
from .session import Session

_EDITS = ("undo", "redo", "flip", "duplicate", "join", "delete")
_IN_GAMES = {*actions.TOOLS, "undo", "redo", "clear", "game", "dismiss", "help", "save", "copy"}
_MOST_PLACED = 100  # drawings of a file that may be a scene


class Commands:
    """Bad files raise `InputError` or `OSError`, for the window to show."""

    dialogs: Dialogs  # the window replaces these two whenever it is laid out
    canvas: Canvas

    def __init__(self, session: Session, browser: Browser, model_path: Path | None) -> None:
        self.session, self.browser = session, browser
        self.traced: Item | None = None
        self.transparent = False
        self._model_path = model_path
        self._folder = Path.cwd()
        self._label = ""  # of the last example; they tend to come several of a kind

    def allows(self, name: str) -> bool:
        session, scene = self.session, self.session.scene
        if session.game and name not in _IN_GAMES:
            return False
        abilities, current, ghost = session.model.abilities, scene.current, session.shown_ghost
        return bool(
            {
                **dict.fromkeys(("save", "copy", "select_all"), scene.objects),
                **dict.fromkeys(("flip", "duplicate", "delete"), scene.state.selected),
                **dict.fromkeys(("next_stroke", "accept"), ghost and not session.gesture),
                **dict.fromkeys(("more", "ideas", "browse"), "draw" in abilities),
                "undo": scene.can_undo,
                "redo": scene.can_redo,
                "clear": scene.objects or scene.state.background,
                "join": len(scene.state.selected) > 1,
                "split": current and len(current.parts) > 1,
                "variations": current and current.strokes and "encode" in abilities,
                "game": "recognize" in abilities,
            }.get(name, True)
        )

    def run(self, name: str) -> None:
        session = self.session
        session.release()
        if name in _EDITS:
            return session.edit(getattr(Scene, name))
        match name:
            case "select" | "pen" | "fill" | "eraser":
                session.use_tool(name)
            case "select_all":
                session.use_tool("select")
                session.edit(lambda scene: scene.select(range(len(scene.objects))))
            case "clear" if session.game:
                session.edit(lambda scene: scene.commit(State()))
            case "clear":
                session.open(State())
                self.trace(None)
            case "accept":
                session.accept(session.shown_ghost)
            case "dismiss" if session.game:
                session.stop_game()
            case "dismiss" if session.shown_ghost:
                session.dismiss_ghost()
            case "dismiss":
                self.trace(None)
            case "ghosts":
                session.ghosts_on = not session.ghosts_on
            case "more" | "variations" | "ideas":
                session.offer(None if name == "more" else name)
            case "game":
                (session.stop_game if session.game else session.play)()
            case _:
                {
                    "new_object": session.begin_object,
                    "split": session.split,
                    "next_stroke": session.accept_stroke,
                    "unlock": partial(session.set_lock, None),
                    "open": partial(
                        self.dialogs.choose_file, "Open a drawing", self._folder, self.open
                    ),
                    "help": self.dialogs.show_keys,
                    "save": self._ask_where_to_save,
                    "copy": self._copy,
                    "browse": self._browse,
                    "earlier": self._earlier,
                    "teach": self._teach,
                    "settings": self._settings,
                }[name]()  # type: ignore[operator]

    def trace(self, item: Item | None) -> None:
        """Lays a picture under the current object, or takes it away if it is there already."""
        session, self.traced = self.session, None if item == self.traced else item
        self.canvas.traced = None
        if self.traced and session.finder:
            middle = np.divide(session.canvas, 2) + np.array([[-0.35], [0.35]]) * min(
                session.canvas
            )
            box = session.scene.current.bounds if session.scene.current else middle
            self.canvas.traced = session.finder.placed(
                self.traced, box, session.pen, session.canvas
            )

    # Files

    def open(self, path: Path) -> None:
        """A saved scene, any other drawing, or a model."""
        session = self.session
        if is_model_file(path):
            self.use_model(path)
        elif state := scene_file.load(path):
            session.open(state)
        else:
            sketches = list(islice(sketchrnn.read(path), _MOST_PLACED))
            objects = tuple(Object(tuple(map(Stroke, sketch.strokes))) for sketch in sketches)
            if _are_placed(objects):
                session.open(State(objects))
            else:
                session.open_sketch(sketches[0])
                if len(sketches) > 1:
                    session.tell(f"This is the first of the drawings in {path.name}.")
        self._folder = path.absolute().parent

    def save(self, path: Path) -> None:
        loss = scene_file.save(self.session.scene.state, path, self.transparent)
        self._folder = path.parent
        self.session.tell(f"Saved {path.name}; {loss}." if loss else f"Saved {path}")

    def _ask_where_to_save(self) -> None:
        def chosen(path: Path) -> None:
            self._unless_taken(path if path.suffix else path.with_suffix(".svg"), self.save)

        def toggled(transparent: bool) -> None:
            self.transparent = transparent

        word = self._word() if len(self.session.scene.objects) == 1 else "picture"
        names = (self._folder / f"{file_stem(word)}_{n}.svg" for n in count(1))
        free = next(path for path in names if not path.exists())
        option = ("Transparent background", self.transparent, toggled)
        self.dialogs.choose_file("Save as .svg or .png", free, chosen, saving=True, option=option)

    def _unless_taken(self, path: Path, write: Callable[[Path], None]) -> None:
        if path.exists():
            self.dialogs.ask(
                "Replace the file?", f"{path} already exists.", "Replace", partial(write, path)
            )
        else:
            write(path)

    def _copy(self) -> None:
        """What is selected, while selecting; otherwise everything."""
        import copykitten

        scene = self.session.scene
        some = self.session.tool == "select" and 0 < len(scene.selection) < len(scene.objects)
        state = State(tuple(scene.selection)) if some else scene.state
        image = painting.picture_of(state, self.transparent or some)
        try:
            copykitten.copy_image(image.tobytes(), *image.size)
        except copykitten.CopykittenError as error:
            raise InputError(
                f"The clipboard cannot be used ({error}); save a PNG instead."
            ) from None
        self.session.tell(
            f"Copied {'the selection' if some else 'the picture'}. Paste it on your slide."
        )

    # Sheets

    def _browse(self) -> None:
        model, session = self.session.model, self.session

        @cache
        def drawing(word: str) -> Sketch:
            return model.generate(word, seed=0)[0]

        def entry(word: str) -> Entry:
            return Entry(
                word, lambda: portrait(drawing(word), 200), lambda: session.show_how(drawing(word))
            )

        words = sorted(session.vocabulary.offered(model.categories), key=str.casefold)
        self.browser.show(Sheet("Pick one, and follow it a stroke at a time", [*map(entry, words)]))

    def _earlier(self) -> None:
        def entry(path: Path) -> Entry:
            def picture() -> Image.Image:
                state = read_canvas(path, lambda error: None)
                return (
                    painting.picture_of(state, room=(200, 200))
                    if state.objects
                    else Image.new("L", (1, 1), 255)
                )

            when = time.strftime("%d %b, %H:%M", time.localtime(path.stat().st_mtime))
            return Entry(
                when, picture, lambda: self.session.open(read_canvas(path, self.session.tell))
            )

        kept = [path for path in self.session.autosave.earlier() if not scene_file.is_blank(path)]
        self.browser.show(Sheet("Earlier drawings", [*map(entry, kept)]))

    def _teach(self) -> None:
        session, symbols = self.session, self.session.symbols
        current = session.scene.current

        def remove(example: Sketch) -> None:
            symbols.remove(example)
            session.configure()
            self._teach()

        def add(word: str) -> None:
            symbols.add([current.sketch] if current and current.sketch else [], word)
            self._label = word.strip()
            session.configure()
            session.tell(
                f"Learnt example {len(symbols.of(self._label))} of {self._label}. Five work best."
            )

        def name_it() -> None:
            self.browser.show(None)
            self.dialogs.fill_in("What is this?", {"Name": self._label}, "Teach", add)

        def export() -> None:
            self.browser.show(None)
            write = partial(self._unless_taken, write=partial(sketchrnn.write, symbols.examples))
            self.dialogs.choose_file(
                "Save the examples", self._folder / "examples.ndjson", write, saving=True
            )

        entries = [
            Entry(s.word or "", partial(portrait, s, 200), None, partial(remove, s))
            for s in symbols.examples
        ]
        buttons = {"Add what I just drew": name_it if current and current.strokes else None}
        buttons["Save them to a file…"] = export if entries else None
        hint = "Draw a symbol of your own, come here, and add it. The pad then knows it too."
        self.browser.show(Sheet("Your own symbols", entries[::-1], hint, buttons))  # type: ignore[arg-type]

    # Settings

    def _settings(self) -> None:
        def browse() -> None:
            self.dialogs.choose_file(
                "Open a .sketchrnn or .gen.json model", self._folder, self.use_model
            )

        paths = dict.fromkeys([None, *filter(None, [self._model_path]), *_known_models()])
        self.dialogs.settings(self.session, list(paths), self._model_path, self.use_model, browse)

    def use_model(self, path: Path | None) -> None:
        """A taught model adds its symbols to the model in use."""
        model = sketchrnn.load(path)
        if isinstance(model, TaughtModel):
            self.session.symbols.add(example for example in model.examples if example.word)
            self.session.configure()
            self.session.tell(f"The pad now knows {', '.join(model.categories[:9])} too.")
            return
        self.session.configure(model=model)
        self._model_path = path
        if path:
            listed = dict.fromkeys(map(str, [path.absolute(), *_known_models()]))
            with suppress(InputError, OSError), replacing(state_folder() / "models.json") as file:
                file.write(json.dumps(list(listed)[:9]).encode())

    def _word(self) -> str:
        session = self.session
        return session.lock or (session.guesses[0].word if session.guesses else "")


def _known_models() -> list[Path]:
    try:
        paths = [Path(name) for name in json.loads((state_folder() / "models.json").read_bytes())]
    except (OSError, TypeError, ValueError):
        return []
    return [path for path in paths if path.is_file()]


def _are_placed(objects: tuple[Object, ...]) -> bool:
    """Whether drawings lie apart on a page like the pad's, rather than each in its own box."""
    corners = np.array([each.bounds for each in objects])
    apart = (corners[:, 0].max(axis=0) > corners[:, 1].min(axis=0)).any()
    return (
        len(objects) < _MOST_PLACED and apart and corners.min() >= 0 and 100 < corners.max() < 3000
    )
