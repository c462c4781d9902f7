"""What each action does, including those that need a dialog."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from pathlib import Path

import sketchrnn
from sketchrnn.formats.writing import file_stem
from sketchrnn.loading import is_model_file

from .dialogs import Dialogs
from .scene import Scene
from .session import Session
from .storage import add_example


class Commands:
    """Bad files raise `InputError` or `OSError`, for the window to show."""

    dialogs: Dialogs  # the window replaces them whenever it is laid out

    def __init__(
        self, session: Session, model_path: Path | None, models_changed: Callable[[], None]
    ) -> None:
        self.model_path = model_path
        self.model_paths = [model_path] if model_path else []
        self._session = session
        self._models_changed = models_changed
        self._folder = Path.cwd()
        self._examples = self._folder / "examples.ndjson"
        self._label = ""  # of the last example; they tend to come several of a kind
        self._teacher = ThreadPoolExecutor(1)
        self._teaching: Future[Path] | None = None

    def run(self, name: str) -> None:
        session = self._session
        match name:
            case "pen" | "eraser":
                session.erasing = name == "eraser"
            case "undo":
                session.edit(Scene.undo)
            case "redo":
                session.edit(Scene.redo)
            case "clear":
                session.edit(Scene.replace)
            case "new_object":
                session.edit(Scene.begin_object)
            case "next_stroke":
                session.accept_stroke()
            case "accept":
                session.accept(session.shown_ghost)
            case "dismiss":
                session.dismiss_ghost()
            case "ghosts":
                session.ghosts_on = not session.ghosts_on
            case "more":
                session.more()
            case "variations" | "surprise":
                session.offer(variations=name == "variations")
            case "unlock":
                session.lock(None)
            case "open":
                self.dialogs.choose_file("Open a drawing", self._folder, self.open)
            case "save":
                names = (self._folder / f"{file_stem(self._word())}_{n}.svg" for n in count(1))
                free = next(path for path in names if not path.exists())
                self.dialogs.choose_file(
                    "Save as .svg, .png or .gif", free, self._save, saving=True
                )
            case "example":
                fields = {
                    "Label": session.category or self._label or self._word(),
                    "File": str(self._examples),
                }
                self.dialogs.fill_in(
                    "Add an example for training", fields, "Add", self._add_example
                )
            case "teach":
                fields = {
                    "From": str(self._examples),
                    "To": str(self._examples.with_suffix(".sketchrnn")),
                }
                self.dialogs.fill_in("Teach a recogniser", fields, "Teach", self._teach)
            case "help":
                self.dialogs.show_keys()

    def open(self, path: Path) -> None:
        """A drawing, or a model."""
        if is_model_file(path):
            self.use_model(path)
        else:
            self._session.place(next(sketchrnn.read(path)))
        self._folder = path.absolute().parent

    def browse_models(self) -> None:
        self._models_changed()  # puts the picker back on the model in use, in case of Cancel
        self.dialogs.choose_file(
            "Open a .sketchrnn or .gen.json model", self._folder, self.use_model
        )

    def use_model(self, path: Path | None) -> None:
        try:
            self._session.use_model(sketchrnn.load(path))
            self.model_path = path
            if path and path not in self.model_paths:
                self.model_paths.append(path)
        finally:
            self._models_changed()

    def poll(self) -> None:
        """Takes up a model that has been taught, or raises what stopped it."""
        if self._teaching and self._teaching.done():
            teaching, self._teaching = self._teaching, None
            self.use_model(teaching.result())
            self._session.tell(f"Taught {len(self._session.model.categories)} categories; try one.")

    def _teach(self, examples: str, output: str) -> None:
        source, path = (self._folder / Path(name).expanduser() for name in (examples, output))

        def teach() -> Path:
            sketchrnn.teach(sketchrnn.read(source)).save(path)
            return path

        def begin() -> None:
            self._session.tell("Teaching…")
            self._teaching = self._teacher.submit(teach)
            self._teaching.add_done_callback(lambda _: self._session.tell(""))

        self._unless_taken(path, begin)

    def _unless_taken(self, path: Path, write: Callable[[], None]) -> None:
        if path.exists():
            self.dialogs.ask("Replace the file?", f"{path} already exists.", "Replace", write)
        else:
            write()

    def _save(self, path: Path) -> None:
        path = path if path.suffix else path.with_suffix(".svg")

        def write() -> None:
            if whole := self._session.scene.whole():
                whole.word = self._word() or None
                sketchrnn.write(whole, path)
                self._folder = path.parent
                self._session.tell(f"Saved {path}")

        self._unless_taken(path, write)

    def _add_example(self, word: str, file: str) -> None:
        if sketch := self._session.scene.subject():
            path = self._folder / Path(file).expanduser()
            add_example(sketch, word, path)
            self._examples, self._label = path, word
            self._session.tell(f"Added this {word.strip()} to {path}")

    def _word(self) -> str:
        session = self._session
        return session.category or (session.guesses[0].word if session.guesses else "")
