"""Everything that the pad knows and can do, apart from how it looks."""

import secrets
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sketchrnn import Gallery, Guesses, Model, Sketch
from sketchrnn.categories import category_key
from sketchrnn.inference.best_of_n import TEMPERATURE

from .assistant import Answer, Assistant, Picture, Question
from .scene import Point, Scene
from .storage import Keeper
from .suggestion import Suggestion

CANVAS = (900.0, 540.0)  # in the scene's units; the canvas is at least this large
ERASER_REACH = 9.0

_WORTH_ASKING = 12.0  # a wet stroke that is all there is says nothing until it is this large


class Session:
    """Call `poll` after `wake` is called, on the thread that calls everything else."""

    def __init__(self, model: Model, gallery: Gallery | None, wake: Callable[[], object]) -> None:
        self.model = model
        self.gallery = gallery
        self.canvas: Point = CANVAS
        self.temperature = TEMPERATURE
        self.category: str | None = None  # locked by the user
        self.method = gallery.methods[0] if gallery else None
        self.erasing = False
        self.ghosts_on = True
        self.message = ""
        self.guesses = Guesses()
        self.ghost: Suggestion | None = None
        self.endings: list[Suggestion] = []
        self.endings_title = "Endings"
        self.fresh = False  # whether `endings` are for the drawing as it now is
        self.pictures: list[Picture] = []
        self.by_shape: str | None = None
        self._wake = wake
        self._closed = False
        self._keeper = Keeper(self.tell)
        self.scene = Scene(self._keeper.restore())
        self._kept = self.scene.state.strokes
        self._assistant = Assistant(gallery, wake)
        self._ticket = 0
        self._seed = secrets.randbits(32)
        self._eraser: Point | None = None
        self._erased = False
        self._ghost_stands = False  # it is being followed or taken, so must not be replaced
        self._dismissed = False
        self._grown = False
        self._ask()

    def tell(self, message: str) -> None:
        self.message = message
        if not self._closed:
            self._wake()

    def close(self) -> None:
        self.release()
        self._closed = True
        self._assistant.close()
        self._keeper.close()

    # The pen

    def press(self, point: Point, erase: bool = False) -> None:
        self.release()
        if self.erasing or erase:
            self._eraser, self._erased = point, False
            self.drag(point)
            return
        before = self.scene.state.current
        self.scene.press(point, self.ghost.strokes if self.ghost else ())
        if self.scene.state.current != before:
            self._forget()
        self._dismissed = False
        self._changed(keep_ghost=True)
        self._follow(point)

    def drag(self, point: Point) -> None:
        if self.scene.wet:
            self.scene.drag(point)
            self._follow(point)
            self._grown = True
        elif self._eraser:
            steps = 2 + int(np.linalg.norm(np.subtract(point, self._eraser)) / ERASER_REACH)
            path, self._eraser = np.linspace(self._eraser, point, steps), point
            if self.scene.erase(path, ERASER_REACH, continuing=self._erased):
                self._erased = True
                self._changed()

    def release(self) -> None:
        self._eraser = None
        if self.scene.wet:
            self.scene.release()
            self._changed(keep_ghost=True)

    # Editing

    def edit(self, change: Callable[[Scene], None]) -> None:
        """Applies one of the scene's own methods, such as `Scene.undo`."""
        self.release()
        change(self.scene)
        self._dismissed = False
        self._changed()

    def place(self, sketch: Sketch) -> None:
        """Replaces the canvas with a drawing from elsewhere. Undo brings the old one back."""
        centre, size = np.divide(self.canvas, 2), 0.6 * min(self.canvas)
        strokes = Suggestion.whole(sketch, centre, size, self.canvas).strokes
        self.edit(lambda scene: scene.replace(strokes))

    def accept(self, suggestion: Suggestion | None) -> None:
        if suggestion and suggestion.strokes:
            self.edit(lambda scene: scene.add(suggestion.strokes, suggestion.replaces))

    def accept_stroke(self) -> None:
        """Takes the ghost's next stroke. The rest of it stays, so that it can be taken in turn."""
        if ghost := self.shown_ghost:
            self.accept(replace(ghost, strokes=ghost.strokes[:1]))
            self.ghost = replace(ghost, strokes=ghost.strokes[1:])
            self._ghost_stands = bool(self.ghost.strokes)

    # Steering

    @property
    def shown_ghost(self) -> Suggestion | None:
        visible = self.ghosts_on and not self._dismissed
        return self.ghost if visible and self.ghost and self.ghost.strokes else None

    def dismiss_ghost(self) -> None:
        self._dismissed = True

    def lock(self, category: str | None) -> None:
        self.category, self._dismissed = category, False
        self._changed()

    def categories_like(self, typed: str) -> list[str]:
        """Those that begin with what was typed, then those that contain it; the shortest first."""
        key = category_key(typed)
        found = [name for name in self.model.categories if key in category_key(name)]
        return sorted(found, key=lambda name: (not category_key(name).startswith(key), len(name)))

    def set_temperature(self, temperature: float) -> None:
        self.temperature = temperature
        self._changed(keep_ghost=True)

    def use_method(self, method: str) -> None:
        self.method, self.pictures = method, []
        self._changed(keep_ghost=True)

    def use_model(self, model: Model) -> None:
        self.model, self.category = model, None
        self._forget()
        self._changed()

    def more(self) -> None:
        """Nine more of whatever is on offer; on an empty canvas, nine surprises."""
        self.offer(variations=self.endings_title == "Variations")

    def offer(self, variations: bool) -> None:
        self.release()
        self._seed, self._dismissed = secrets.randbits(32), False
        self._changed(keep_ghost=not variations, variations=variations, invent=True)

    # Answers

    def poll(self) -> None:
        if self._grown:  # once a frame, however many times the pen has moved
            self._ask()
        while not self._assistant.answers.empty():
            answer = self._assistant.answers.get()
            if answer.ticket == self._ticket:
                self._take(answer)

    def _take(self, answer: Answer) -> None:
        match answer.topic:
            case "guesses":
                self.guesses = answer.value
            case "ghost" if not self._ghost_stands:
                self.ghost = answer.value
                if self.scene.wet:
                    self._follow(self.scene.wet[-1])
                elif not answer.value.strokes:
                    self.message = f"That looks like a finished {answer.value.word}."
            case "pictures":
                self.pictures, self.by_shape = answer.value
            case "endings":
                self.endings, self.fresh = answer.value, True
            case "error":
                self.ghost, self.message = None, f"The model failed: {answer.value}"

    def _follow(self, pen: Point) -> None:
        """While the pen keeps to the ghost, the ghost keeps still; that is what stops flicker."""
        rest = self.ghost and self.ghost.followed_to(pen)
        self._ghost_stands = rest is not None and len(rest.strokes[0]) > 1
        self.ghost = rest or self.ghost

    def _forget(self) -> None:
        self.guesses, self.ghost, self.endings, self.pictures = Guesses(), None, [], []
        self.by_shape = None

    def _changed(
        self, keep_ghost: bool = False, variations: bool = False, invent: bool = False
    ) -> None:
        self._ticket += 1
        self.fresh = self._ghost_stands = False
        self.message = ""
        if not keep_ghost:
            self.ghost = None
        if self.scene.state.strokes is not self._kept:
            self._kept = self.scene.state.strokes
            self._keeper.keep(list(self.scene.things().values()))
        self._ask(variations, invent)

    def _ask(self, variations: bool = False, invent: bool = False) -> None:
        self._grown = False
        sketch, drawing = self.scene.subject(), bool(self.scene.wet)
        if sketch is None:
            self._forget()
        self.endings_title = "Endings"
        if variations or invent:
            self.endings_title = (
                "Surprises" if not sketch else "Variations" if variations else "Endings"
            )
        question = None
        if invent or (sketch and (not drawing or sketch.size > _WORTH_ASKING)):
            steering = (self.category, self.temperature, self._seed, self.canvas, self.method)
            question = Question(self._ticket, self.model, sketch, drawing, *steering, variations)
        self._assistant.ask(self._ticket, question)
