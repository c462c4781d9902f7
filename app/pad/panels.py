"""What surrounds the canvas: the toolbar, the guesses, the endings and the row of pictures."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pygame
from pygame import Rect, Surface

from sketchrnn import Item, Sketch
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.render import draw, fit

from . import actions, theme, tools
from .canvas import Canvas
from .commands import Commands
from .game import SECONDS
from .layout import Layout
from .session import Session
from .suggestion import Suggestion
from .widgets import Widgets, surface_of

_FADED = 90  # alpha of endings that are out of date
_BUTTON = 38  # units
_TITLES = {"variations": "Other ways to draw it", "endings": "Ways to finish it"}
_WELCOME = (
    "The pad guesses as you go, and shows how you could finish.",
    "Click a picture below to swap it for your doodle.",
)


class Panels:
    """Attributes:
    hovered: the ending under the pointer, to be previewed.
    """

    def __init__(self, ui: Widgets, layout: Layout, canvas: Canvas, commands: Commands) -> None:
        self._ui, self._layout, self._canvas, self._commands = ui, layout, canvas, commands
        self._session: Session = commands.session
        self._endings: dict[Suggestion, Surface] = {}
        self._pictures: dict[Item, Surface] = {}
        self.resting = False  # after an ending is taken, until the pointer leaves them

    @property
    def hovered(self) -> Suggestion | None:
        session, pointer = self._session, Rect(self._ui.pointer, (1, 1))
        index = pointer.collidelist(self._layout.endings[: len(session.endings)])
        self.resting &= pointer.colliderect(self._layout.endings[0].unionall(self._layout.endings))
        usable = index >= 0 and session.fresh and not self.resting and session.subject()
        return session.endings[index] if usable else None

    def draw(self) -> None:
        self._draw_toolbar()
        self._draw_guesses()
        if self._session.game:
            self._draw_game()
        else:
            self._draw_endings()
            self._draw_pictures()
            self._draw_hints()
        if message := self._session.message:
            paper = self._layout.canvas
            self._ui.banner(
                message, theme.WARNING, paper.width - 40, midtop=paper.move(0, 8).midtop
            )

    def _action(self, name: str, rect: Rect, label: str = "", chosen: bool = False) -> None:
        click = partial(self._commands.run, name) if self._commands.allows(name) else None
        self._ui.button(name, rect, click, label, chosen)

    def _draw_toolbar(self) -> None:
        ui, session, rect = self._ui, self._session, self._layout.rect
        left = 12.0
        for name in actions.TOOLS:
            self._action(name, rect(left, 9, _BUTTON, _BUTTON), chosen=session.tool == name)
            left += _BUTTON + 2
        left += 10
        for name, width in theme.WIDTHS.items():
            box = rect(left, 14, 28, 28)
            if (
                ui.target(name, box, partial(session.use_pen, width=width), f"{name.title()} pen")
                or width == session.pen.width
            ):
                ui.card(box, width == session.pen.width)
            pygame.draw.aacircle(ui.screen, theme.INK, box.center, (width / 2 + 0.5) * ui.scale)
            left += 30
        left += 10
        for name, colour in theme.PALETTE.items():
            box = rect(left, 14, 28, 28)
            lit = ui.target(name, box, partial(session.use_pen, colour=colour), name.title())
            if lit or colour == session.pen.colour:
                pygame.draw.aacircle(
                    ui.screen, theme.GHOST if lit else theme.ACCENT, box.center, 14 * ui.scale, 2
                )
            pygame.draw.aacircle(ui.screen, theme.RULE, box.center, 11 * ui.scale)
            pygame.draw.aacircle(ui.screen, colour, box.center, 10 * ui.scale)
            left += 30
        for index, name in enumerate(actions.HISTORY):
            self._action(name, rect(left + 14 + index * (_BUTTON + 2), 9, _BUTTON, _BUTTON))
        for index, name in enumerate(actions.FILES[::-1], 1):
            box = rect(self._layout.width - 10 - index * (_BUTTON + 2), 9, _BUTTON, _BUTTON)
            self._action(name, box, chosen=name == "game" and bool(session.game))

    def rows(self) -> list[tuple[str, float | None]]:
        """The guesses; or, while a word is being typed, the categories that it could be."""
        if typed := self._session.typed.strip():
            return [(name, None) for name in self._session.categories_like(typed)[:5]]
        return list(self._session.guesses)

    def _draw_guesses(self) -> None:
        ui, session, title = self._ui, self._session, self._layout.guesses_title
        rows, lock = self.rows(), session.lock
        if lock:
            ui.text(f"Drawing: {lock}", title, theme.ACCENT)
            self._action(
                "unlock", title.move_to(width=title.width // 4, right=title.right), "Unlock"
            )
        elif rows:
            unsure = session.guesses.unknown and not session.typed
            heading = "Not sure. Could it be…" if unsure else "Is it…"
            ui.text(
                "Press Enter to draw…" if session.typed else heading,
                title,
                theme.WARNING if unsure else theme.MUTED,
            )
        elif "recognize" not in session.model.abilities:
            ui.text("This model draws, but does not guess.", title)
        if not rows and not session.game and not session.typed:
            labels = {"browse": "Show me how to draw…", "game": "Play the guessing game"}
            for (name, label), box in zip(labels.items(), self._layout.guesses[::2]):
                click = partial(self._commands.run, name) if self._commands.allows(name) else None
                ui.button(
                    f"start {name}", box.move_to(height=round(1.9 * box.height)), click, label
                )
        for index, ((word, p), box) in enumerate(zip(rows, self._layout.guesses)):
            choose = (
                None if session.game else partial(session.set_lock, None if word == lock else word)
            )
            lit = ui.target(f"guess {index}", box, choose)
            ui.card(box)
            inner = box.inflate(-2 * ui.pad, 0)
            if p is not None:
                bar = box.move_to(width=round(box.width * p))
                pygame.draw.rect(ui.screen, theme.TINT, bar, border_radius=ui.pad * 3 // 4)
                ui.text(f"{p:.0%}", inner, anchor="midright")
            ui.text(word, inner, theme.INK)
            ui.card(box, lit or word == lock, None)

    def _draw_endings(self) -> None:
        ui, session, layout = self._ui, self._session, self._layout
        self._endings = {e: self._endings.get(e) or self._thumbnail(e) for e in session.endings}
        if self._endings:
            begun = session.subject() is not None
            ui.text(
                _TITLES[session.offering]
                if begun and session.offering in _TITLES
                else "Ideas: click one to add it",
                layout.endings_title,
            )
        for index, ((ending, thumbnail), box) in enumerate(
            zip(self._endings.items(), layout.endings)
        ):
            lit = ui.target(
                f"ending {index}", box, partial(self._take, ending) if session.fresh else None
            )
            ui.card(box)
            thumbnail.set_alpha(None if session.fresh else _FADED)
            ui.screen.blit(thumbnail, thumbnail.get_rect(midtop=box.move(0, 3).midtop))
            ui.text(ending.word, box.inflate(-4, -4), anchor="midbottom", size=theme.SMALL_SIZE)
            ui.card(box, lit, None)
        for (name, label), box in zip(
            {"more": "Nine more", "variations": "Redraw it", "ideas": "Ideas"}.items(),
            layout.offers,
        ):
            self._action(name, box, label)

    def _take(self, ending: Suggestion) -> None:
        self._session.accept(ending)
        self.resting = True

    def _thumbnail(self, ending: Suggestion) -> Surface:
        side = self._layout.endings[0].width - self._ui.pad
        pixels, subject = np.full((side, side, 3), 255, np.uint8), self._session.subject()
        own = subject.strokes if subject and not ending.replaces else []
        strokes = (
            fit(Batch.of([Sketch([*own, *ending.strokes])]), side, side / 14).sketches()[0].strokes
        )
        draw(pixels, strokes[len(own) :], theme.ACCENT if own else theme.INK, 1.5 * self._ui.scale)
        draw(pixels, strokes[: len(own)], theme.INK, 1.5 * self._ui.scale)
        return pygame.image.frombytes(pixels.tobytes(), (side, side), "RGB")

    def _draw_pictures(self) -> None:
        ui, session, layout = self._ui, self._session, self._layout
        room = (layout.pictures[0].width - ui.pad,) * 2
        self._pictures = {
            i: self._pictures.get(i) or surface_of(image, room) for i, image in session.pictures
        }
        if self._pictures:
            use = "use it instead" if session.subject() else "add it"
            ui.text(f"Pictures: click one to {use}", layout.pictures_title)
            credit = layout.pictures_title.move_to(
                width=layout.pictures_title.width * 2 // 3, right=layout.pictures_title.right
            )
            ui.text(
                session.gallery.credit if session.gallery else "",
                credit,
                anchor="midright",
                size=theme.SMALL_SIZE - 1,
            )
        elif session.typed:
            ui.text(f"No picture is called “{session.typed}”.", layout.pictures_title)
        for index, ((item, surface), box) in enumerate(
            zip(self._pictures.items(), layout.pictures)
        ):
            lit = ui.target(f"picture {index}", box, partial(session.take_picture, item), item.name)
            ui.card(box)
            ui.screen.blit(surface, surface.get_rect(center=box.center))
            ui.card(box, lit, None)
            if (lit or item == self._commands.traced) and item.path.name:
                corner = box.move_to(size=(3 * ui.pad + 2,) * 2, topright=box.topright)
                ui.card(corner)
                ui.button(
                    "trace",
                    corner,
                    partial(self._commands.trace, item),
                    chosen=item == self._commands.traced,
                )

    def _draw_hints(self) -> None:
        ui, session, paper = self._ui, self._session, self._layout.canvas
        if session.gesture:
            return
        foot = paper.move(0, -ui.pad).midbottom
        if ghost := session.shown_ghost:
            labels = {
                "next_stroke": "Next stroke",
                "accept": f"Finish the {ghost.word}",
                "dismiss": "Hide",
            }
            self._bar(
                list(labels), (110, 220, 70), 32, lambda box: box.move_to(midbottom=foot), labels
            )
        elif session.tool == "select" and session.scene.state.selected:
            around = self._canvas.box(tools.handles(session.scene))

            def beside(box: Rect) -> Rect:
                above = box.move_to(midbottom=around.move(0, -2 * ui.pad).midtop)
                below = box.move_to(midtop=around.move(0, 2 * ui.pad).midbottom)
                return (above if above.top > paper.top else below).clamp(paper)

            self._bar(list(actions.ON_SELECTION), (34,) * 5, 34, beside, {})
        elif session.finished:
            ui.banner(
                f"Your {session.guesses[0].word} looks finished",
                theme.MUTED,
                paper.width,
                midbottom=foot,
            )
        elif not session.scene.objects and not self._canvas.traced:
            line = paper.move(0, -4 * ui.pad)
            ui.text("Draw anything", line, theme.INK, "center", 30)
            for number, text in enumerate(_WELCOME):
                ui.text(text, line.move(0, (6 + 3 * number) * ui.pad), anchor="center", size=16)

    def _bar(
        self,
        names: list[str],
        widths: tuple[int, ...],
        height: int,
        place: Callable[[Rect], Rect],
        labels: dict[str, str],
    ) -> None:
        bar = place(self._layout.rect(0, 0, sum(widths) + 4 * len(widths) + 4, height + 8))
        self._ui.target("bar", bar, None)
        self._ui.card(bar)
        for name, left, width in zip(
            names, np.cumsum([0, *widths]) + 4 * np.arange(1, len(widths) + 2), widths
        ):
            self._action(
                name,
                self._layout.rect(left, 4, width, height).move(bar.topleft),
                labels.get(name, ""),
            )

    def _draw_game(self) -> None:
        ui, layout, game = self._ui, self._layout, self._session.game
        assert game
        strip = layout.pictures_title.union(layout.pictures[-1])
        ui.text(game.banner, strip, theme.INK if game.playing else theme.ACCENT, "center", 34)
        clock = layout.endings[0].union(layout.endings[5])
        if game.playing:
            ui.text(
                str(game.seconds_left),
                clock,
                theme.WARNING if game.seconds_left <= SECONDS // 4 else theme.INK,
                "center",
                90,
            )
        number = min(len(game.results) + game.playing, len(game.words))
        marks = f"Round {number} of {len(game.words)}, {sum(game.results)} guessed"
        ui.text(marks, layout.endings[6].union(layout.endings[8]), anchor="midtop", size=16)
        ui.button("again", layout.offers[0], self._session.play, "New game")
        ui.button(
            "stop",
            layout.offers[1].union(layout.offers[2]),
            self._session.stop_game,
            "Back to my drawing",
        )
