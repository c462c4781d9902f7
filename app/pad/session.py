"""Everything that the pad knows and can do, apart from how it looks."""

import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from sketchrnn import Gallery, Guesses, Item, Model, Sketch
from sketchrnn.categories import category_key
from sketchrnn.inference.best_of_n import TEMPERATURE
from sketchrnn.sketch.sketch import Floats

from . import tools
from .advisor import SURE, Advisor, Request
from .autosave import Autosave
from .finder import Finder, Offer, drawn_in
from .game import Game
from .painting import paint
from .scene import Object, Point, Scene, State, Stroke
from .suggestion import Suggestion
from .symbols import Symbols
from .vocabulary import Vocabulary
from .worker import Answer, Worker

Tool = Literal["pen", "select", "fill", "eraser"]

CANVAS = (900.0, 540.0)  # in the scene's units; the canvas is at least this large

_WORTH_ASKING = 12.0  # a first stroke says nothing until it is this large
_NEW_SIZE = 170.0  # of something that is put on the canvas with no doodle to go by
_MESSAGE_SECONDS = 8.0


class Session:
    """Call `poll` after `wake` is called, on the thread that calls everything else."""

    def __init__(
        self,
        model: Model,
        gallery: Gallery | None,
        wake: Callable[[], object],
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self.model, self.gallery, self.vocabulary = model, gallery, vocabulary or Vocabulary()
        self.canvas: Point = CANVAS
        self.tool: Tool = "pen"
        self.pen = Stroke(np.empty((0, 2)))
        self.gesture: tools.Gesture | None = None
        self.temperature = TEMPERATURE
        self.method: str | None = None
        self.typed = ""
        self.ghosts_on = True
        self.guesses = Guesses()
        self.ghost: Suggestion | None = None
        self.ghost_stands = False  # whether it goes on from the ink as it now is
        self.lesson: Suggestion | None = None  # what is left of a drawing that is being shown
        self.endings: list[Suggestion] = []
        self.offering = "endings"
        self.fresh = False  # whether `endings` are for the drawing as it now is
        self.pictures: list[Offer] = []
        self.game: Game | None = None
        self.finished = False  # whether the pad is sure that the current object is whole
        self._wake, self._closed = wake, False
        self._message = ("", 0.0)
        self.autosave, self.symbols = Autosave(self.tell), Symbols(self.tell)
        self.scene = self._own_scene = Scene(self.autosave.restore())
        self._kept = self.scene.state
        self.finder = Finder(gallery, self.vocabulary) if gallery else None
        self._advisor, self._worker = (
            Advisor(self.finder, self.symbols, self.vocabulary),
            Worker(wake),
        )
        self._revision, self._seed = 0, secrets.randbits(32)
        self._next_lock: str | None = None  # for the object that is about to be drawn
        self._apart = self._dismissed = self._grown = False
        self._ask()

    @property
    def message(self) -> str:
        """It stays long enough to be read, whatever is drawn meanwhile."""
        text, since = self._message
        return text if time.monotonic() - since < _MESSAGE_SECONDS + len(text) / 12 else ""

    def tell(self, message: str) -> None:
        self._message = message, time.monotonic()
        if not self._closed:
            self._wake()

    def close(self) -> None:
        self.release()
        self._closed = True
        self._worker.close()
        self.autosave.close()

    # The pointer

    @property
    def active_stroke(self) -> list[Point]:
        return self.gesture.points if isinstance(self.gesture, tools.Draw) else []

    def press(self, point: Point, erase: bool = False, adding: bool = False) -> None:
        self.release()
        scene, before = self.scene, self.scene.state
        if erase or self.tool == "eraser":
            self.gesture = tools.Erase(scene, point)
        elif self.tool == "select":
            self.gesture = tools.Select(scene, point, self.canvas, adding)
        elif self.tool == "fill":
            tools.fill(scene, point, self.pen.colour, self.canvas)
        else:
            expected = ghost.strokes if (ghost := self.shown_ghost) else ()
            how = (self._next_lock, expected, self.finished, self._apart)
            self.gesture = tools.Draw(scene, point, self.pen, *how)
            if self.lesson or self.game:  # all of it is one drawing
                scene.select(before.selected)
            self._apart = self._dismissed = False
            if scene.state.selected == before.selected:
                self._follow(point)
                self._changed(keep_ghost=True)
                return
        if scene.state.selected != before.selected:
            self._forget()
        self._changed()

    def drag(self, point: Point) -> None:
        if self.gesture:
            self.gesture.drag(point)
        if self.active_stroke:
            self._follow(point)
            self._grown = True

    def release(self) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture is None:
            return
        count = len(self.scene.objects)
        gesture.release()
        if isinstance(gesture, tools.Draw):
            self._follow(gesture.points[-1], lift=True)
            self._next_lock = None if len(self.scene.objects) > count else self._next_lock
            self._advance_lesson()
        self._changed(keep_ghost=isinstance(gesture, tools.Draw))

    def use_tool(self, tool: Tool) -> None:
        self.release()
        self.tool, self.lesson = tool, self.lesson if tool != "select" else None
        self._changed(keep_ghost=True)

    def use_pen(self, **pen: object) -> None:
        """A `colour` or a `width`, for what is selected too."""
        self.pen = replace(self.pen, **pen)  # type: ignore[arg-type]
        if self.tool == "select" and any(each.strokes for each in self.scene.selection):
            self.edit(lambda scene: scene.recolour(**pen))
        elif self.tool != "fill" or "width" in pen:
            self.use_tool("pen")

    # Editing

    def edit(self, change: Callable[[Scene], None]) -> None:
        """Applies one of the scene's own methods, such as `Scene.undo`."""
        self.release()
        change(self.scene)
        self._dismissed, self.lesson = False, None
        self._changed()

    def begin_object(self) -> None:
        self.edit(Scene.select)
        self.tool, self._apart, self._next_lock = "pen", True, None

    def open(self, state: State) -> None:
        """Replaces the canvas. Undo brings the old one back, and it is among the earlier ones."""
        self.stop_game()
        if state.objects or self.scene.objects or self.scene.state.background:
            self.autosave.begin_another()
            self._next_lock = None
            self.edit(lambda scene: scene.commit(state))

    def open_sketch(self, sketch: Sketch) -> None:
        box = np.divide(self.canvas, 2) + np.array([[-0.3], [0.3]]) * min(self.canvas)
        self.open(State((drawn_in(sketch, box, self.pen, self.canvas),), (0,)))

    def split(self) -> None:
        """Into what the recogniser takes for separate things, or else into single strokes."""
        from sketchrnn.symbols.scene import separate

        if (current := self.scene.current) is None:
            return
        groups = [(index,) for index in range(len(current.strokes))]
        if current.strokes and current.sketch and "recognize" in self.model.abilities:
            found = separate(current.sketch, self.model)
            groups = found if len(found) > 1 or current.has_picture else groups  # type: ignore[assignment]
        self.edit(lambda scene: scene.split(groups))

    def accept(self, suggestion: Suggestion | None) -> None:
        if not suggestion or not suggestion.strokes:
            return
        parts = tuple(replace(self.pen, points=stroke) for stroke in suggestion.strokes)
        current, lock = self.scene.current, self.lock
        if not suggestion.replaces:
            self.edit(lambda scene: scene.add(parts, lock))
        elif current and current.strokes:
            self.edit(lambda scene: scene.put([Object(parts, lock)], scene.state.selected))
        else:
            new = drawn_in(Sketch(suggestion.strokes), self._free_box(), self.pen, self.canvas)
            self.edit(lambda scene: scene.put([replace(new, lock=lock)]))
        self._next_lock, self._dismissed = None, True  # it is done; more can be had by drawing on

    def accept_stroke(self) -> None:
        """Takes the ghost's next stroke. The rest of it stays, so that it can be taken in turn."""
        if ghost := self.shown_ghost:
            self.scene.add([replace(self.pen, points=ghost.strokes[0])], self._next_lock)
            self.ghost, self._next_lock = replace(ghost, strokes=ghost.strokes[1:]), None
            self.ghost_stands = bool(self.ghost.strokes)
            self._advance_lesson()
            self._changed(keep_ghost=True)

    def take_picture(self, item: Item) -> None:
        """In place of the current doodle or picture, at its size; or else somewhere free."""
        self.release()
        old = self.scene.current
        if old and old.has_picture and (self.typed or len(old.parts) > 1):
            old = None  # a word that is typed after one picture asks for another
        box = self._free_box() if old is None else (old.bounds if old.strokes else _painted(old))
        if item.number and not item.path.name:
            new = drawn_in(self.symbols.examples[item.number - 1], box, self.pen, self.canvas)
        elif self.finder:
            new = self.finder.placed(item, box, self.pen, self.canvas)
        new = replace(new, lock=self.lock, doodle=old.sketch if old and new.has_picture else None)
        self.typed, self._next_lock = "", None
        self.edit(lambda scene: scene.put([new], scene.state.selected if old else ()))
        self._dismissed = True

    def _free_box(self, size: float = _NEW_SIZE) -> Floats:
        """The square of this size that is furthest from other objects, and nearest the middle."""
        size = size if self.scene.objects else 0.55 * min(self.canvas)
        shares = np.stack(np.meshgrid(np.linspace(0, 1, 9), np.linspace(0, 1, 5)), -1).reshape(
            -1, 2
        )
        centres = size * 0.6 + shares * np.subtract(self.canvas, 1.2 * size)

        def merit(centre: Floats) -> float:
            room = min((each.gap(centre) for each in self.scene.objects), default=size)
            return min(room, 0.7 * size) - 0.01 * float(
                np.linalg.norm(centre - np.divide(self.canvas, 2))
            )

        return max(centres, key=merit) + np.array([[-size / 2], [size / 2]])

    # Steering

    @property
    def lock(self) -> str | None:
        return self.scene.current.lock if self.scene.current else self._next_lock

    @property
    def shown_ghost(self) -> Suggestion | None:
        if self.lesson:
            return self.lesson
        visible = self.ghosts_on and not self._dismissed and self.tool == "pen"
        usable = self.ghost_stands or self.active_stroke
        return self.ghost if visible and usable and self.ghost and self.ghost.strokes else None

    def dismiss_ghost(self) -> None:
        self._dismissed, self.lesson = True, None

    def set_lock(self, category: str | None) -> None:
        """For the current object; if there is none, or it is a picture, for the next."""
        if category and self.scene.current and not self.scene.current.sketch:
            self.scene.select()
        self.typed, self._next_lock = "", None if self.scene.current else category
        self.edit(
            lambda scene: (
                scene.change(lambda each: replace(each, lock=category)) if scene.current else None
            )
        )

    def set_typed(self, typed: str) -> None:
        self.typed = typed
        self._changed(keep_ghost=True)

    def categories_like(self, typed: str) -> list[str]:
        """What the word means, then those that begin with it, then those that contain it."""
        key, categories = category_key(typed), self.model.categories
        meant = [] if (index := categories.find(typed)) is None else [categories[index]]
        names = [
            *{s.word or "" for s in self.symbols.examples},
            *self.vocabulary.offered(categories),
        ]
        found = [name for name in names if key in category_key(name)]
        found.sort(key=lambda name: (not category_key(name).startswith(key), len(name)))
        listed = self.vocabulary.listed(categories)
        return list(dict.fromkeys([*(name for name in meant if name in listed), *found]))

    def configure(self, **settings: object) -> None:
        """Any of `model`, `temperature` and `method`."""
        vars(self).update(settings)
        if "model" in settings:
            self._forget()
        self._changed(keep_ghost="model" not in settings)

    def offer(self, offering: str | None = None) -> None:
        """Nine more of what is on offer, or of "variations" or "ideas"."""
        self.release()
        offering = offering or (self.offering if self.subject() else "ideas")
        if offering == "ideas":
            self.scene.select()
        self._seed, self._dismissed = secrets.randbits(32), False
        self._changed(offering=offering)

    # Things to do

    def show_how(self, drawing: Sketch) -> None:
        """Lays out a drawing to be followed a stroke at a time."""
        self.stop_game()
        self.begin_object()
        box = self._free_box(260)
        lesson = Suggestion.whole(drawing, box.mean(axis=0), float(np.ptp(box[:, 0])), self.canvas)
        self.lesson, self._next_lock = replace(lesson, replaces=False), drawing.word

    def _advance_lesson(self) -> None:
        if self.lesson:
            rest = self.lesson.strokes[1:]
            if not rest:
                self.tell(f"That was the last stroke of your {self.lesson.word}.")
            self.lesson, self._dismissed = (
                replace(self.lesson, strokes=rest) if rest else None,
                True,
            )

    def play(self) -> None:
        """The game has a canvas of its own; the person's waits."""
        self.release()
        self.game = Game(self.vocabulary.offered(self.model.categories), secrets.randbits(32))
        self.scene, self.tool, self.lesson = Scene(), "pen", None
        self._changed()

    def stop_game(self) -> None:
        if self.game:
            self.release()
            self.game, self.scene = None, self._own_scene
            self._changed()

    # Answers

    def subject(self) -> Sketch | None:
        """The object being drawn, with the stroke under the pen."""
        sketch = self.scene.current.sketch if self.scene.current else None
        if self.active_stroke:
            return Sketch([*(sketch.strokes if sketch else []), self.active_stroke])
        return sketch

    def poll(self) -> None:
        if self.game and self.game.tick():
            self.gesture, self.scene = None, Scene()
            self._changed()
        while not self._worker.answers.empty():
            answer = self._worker.answers.get()
            if answer.revision == self._revision:
                self._take(answer)
        if self._grown:  # once a frame, however many times the pen has moved
            self._ask()

    def _take(self, answer: Answer) -> None:
        match answer.topic:
            case "guesses":
                self.guesses = answer.value
                if self.game:
                    self.game.hear(self.guesses)
            case "ghost" if not self.ghost_stands:
                self._take_ghost(*answer.value)
            case "pictures":
                self.pictures = answer.value
            case "endings":
                self.endings, self.fresh = answer.value, True
            case "error":
                self.ghost = None
                self.tell(f"The model failed: {answer.value}")

    def _take_ghost(self, ghost: Suggestion, seen: int) -> None:
        """`seen` is how many points it was made from; the pen may have gone on since."""
        self.ghost, self.ghost_stands = ghost, bool(ghost.strokes)
        sketch, best = self.subject(), self.guesses[:1]
        for x, y in sketch.points[seen:].tolist() if sketch else ():
            self._follow((x, y))
        sure = bool(best) and best[0].p >= SURE and best[0].word == ghost.word
        self.finished = sure and not ghost.strokes and sketch is not None and len(sketch.ends) > 1

    def _follow(self, pen: Point, lift: bool = False) -> None:
        """While the pen keeps to the ghost, the ghost keeps still and loses what has been drawn."""
        rest = self.ghost.followed_to(pen, lift) if self.ghost and self.ghost_stands else None
        self.ghost, self.ghost_stands = rest or self.ghost, bool(rest and rest.strokes)

    def _forget(self) -> None:
        self.guesses, self.ghost, self.endings = Guesses(), None, []

    def _changed(self, keep_ghost: bool = False, offering: str = "endings") -> None:
        self._revision += 1
        self.fresh, self.finished, self.offering = False, False, offering
        if not keep_ghost:
            self.ghost, self.ghost_stands = None, False
        state = self._own_scene.state
        if state.objects is not self._kept.objects or state.background != self._kept.background:
            self._kept = state
            self.autosave.keep(state)
        self._ask()

    def _ask(self) -> None:
        self._grown = False
        sketch, down, current = self.subject(), bool(self.active_stroke), self.scene.current
        offering = "guesses" if self.game else self.offering
        if sketch is None:
            self.guesses = Guesses()
        elif current and not current.strokes and not down:  # a picture, and the doodle that it was
            offering, self.endings = "pictures", []
        busy = self.gesture is not None and not down
        if busy or (down and sketch and sketch.size < _WORTH_ASKING):
            self._worker.ask(self._revision, None)
            return
        ghost = self.lesson or (self.ghost if self.ghost_stands else None)
        how = (self.temperature, self._seed, self.canvas, self.method, self.typed, ghost, offering)
        request = Request(self.model, sketch, down, self.lock, *how)
        self._worker.ask(self._revision, partial(self._advisor.consider, request))


def _painted(each: Object) -> Floats:
    """The corners of an object's paint, which a picture's own margin is outside."""
    sprite = paint(each, 0.5)
    y, x = np.nonzero(sprite.pixels[..., 3])
    return (
        2.0 * (np.array([(x.min(), y.min()), (x.max() + 1, y.max() + 1)]) + sprite.corner)
        if len(x)
        else each.bounds
    )
