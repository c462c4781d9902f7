"""The routes. A body is one ndjson record with the command's options as more keys."""

from collections.abc import Callable, Iterable
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse, JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.types import ASGIApp

from sketchrnn import Gallery, InputError, Model, Sketch
from sketchrnn.formats import record
from sketchrnn.inference.best_of_n import CANDIDATES, MAX_TEMPERATURE, TEMPERATURE

from .. import records
from .listening import Guard, origin_of

MAX_N, MAX_SAMPLES, MAX_TOP, MAX_POINTS = 64, 512, 345, 20_000

_WORKERS = 4  # requests worked on at once; more would only take memory
_EXAMPLE = [[[0, 90, 90], [0, 0, 90]]]


class Drawing(BaseModel):
    model_config = ConfigDict(extra="allow")  # a record's other fields

    drawing: Annotated[
        list[Any] | dict[str, Any],
        Field(description="Strokes, each [xs, ys] or a list of {x, y}.", examples=[_EXAMPLE]),
    ]

    def sketch(self) -> Sketch:
        sketch = record.to_sketch({**(self.model_extra or {}), "drawing": self.drawing})
        if len(sketch.points) > MAX_POINTS:
            raise InputError(f"the drawing has more than {MAX_POINTS:,} points")
        return sketch


class Sampling(BaseModel):
    n: Annotated[int, Field(ge=1, le=MAX_N, description="How many drawings.")] = 1
    temperature: Annotated[
        float, Field(ge=0, le=MAX_TEMPERATURE, description="0 always draws the same; 1 is loose.")
    ] = TEMPERATURE
    candidates: Annotated[
        int, Field(ge=1, description=f"Drawn for each one kept; times n, at most {MAX_SAMPLES}.")
    ] = CANDIDATES
    seed: Annotated[int | None, Field(ge=0, lt=2**63, description="Makes it repeatable.")] = None

    def options(self) -> dict[str, Any]:
        if self.n * self.candidates > MAX_SAMPLES:
            raise InputError(f"n times candidates must be at most {MAX_SAMPLES}")
        return {name: getattr(self, name) for name in Sampling.model_fields}


Name = Annotated[str | None, Field(max_length=200, description="A category, or a word for one.")]
Top = Annotated[int, Field(ge=1, le=MAX_TOP, description="How many to list.")]


class Recognize(Drawing):
    top: Top = 5
    unfinished: Annotated[bool, Field(description="Expect only the start of a drawing.")] = False


class Generate(Sampling):
    category: Name = None
    word: Name = None


class Complete(Drawing, Sampling):
    category: Name = None
    strokes: Annotated[int | None, Field(description="Add at most this many strokes.")] = None
    size: Annotated[float | None, Field(description="How large the drawing will be.")] = None
    insist: Annotated[bool, Field(description="Add to one that looks finished too.")] = False
    pen: Annotated[Literal["down", "up"] | None, Field(description="At the last point.")] = None
    unconditional: Annotated[bool, Field(description="Keep z from the paper's decoder.")] = False


class Search(Drawing):
    top: Top = 10
    method: Annotated[str | None, Field(description="A way to search.")] = None


def make_app(
    model: Model, gallery: Gallery, hosts: Iterable[str] = (), origins: Iterable[str] = ()
) -> ASGIApp:
    # FastAPI's own pages for the docs load scripts from a CDN.
    app = FastAPI(title="sketchrnn", version=version("sketchrnn"), docs_url=None, redoc_url=None)
    workers, allowed = anyio.CapacityLimiter(_WORKERS), list(map(origin_of, origins))

    async def answer(work: Callable[[], object]) -> Response:
        reply = await anyio.to_thread.run_sync(lambda: record.encode(work()), limiter=workers)
        return Response(reply, media_type="application/json")

    @app.post("/recognize")
    async def recognize(body: Recognize) -> Response:
        """Guesses what a drawing is: {guesses: [{word, p}], unknown}."""
        sketch, how = body.sketch(), {"unfinished": body.unfinished}
        return await answer(
            lambda: records.recognition(sketch, model.recognize(sketch, body.top, **how))
        )

    @app.post("/generate")
    async def generate(body: Generate) -> Response:
        """Draws new sketches, from 0 to 255: [{word, generated, drawing}]."""
        name, options = body.category or body.word, body.options()
        return await answer(lambda: list(map(record.to_fields, model.generate(name, **options))))

    @app.post("/complete")
    async def complete(body: Complete) -> Response:
        """Finishes a drawing: [{word, generated, drawing}]. The last `generated` are new."""
        names = Complete.model_fields.keys() - {"drawing", *Sampling.model_fields}
        sketch, options = body.sketch(), body.options() | {n: getattr(body, n) for n in names}
        return await answer(lambda: list(map(record.to_fields, model.complete(sketch, **options))))

    @app.post("/search")
    async def search(body: Search) -> Response:
        """Finds matching pictures: {matches: [{path, name, score}], unknown}."""
        sketch, how = body.sketch(), (body.top, None, body.method)
        return await answer(lambda: records.search(sketch, gallery.search(model, sketch, *how)))

    @app.get("/categories")
    async def categories() -> list[str]:
        """Lists the model's categories."""
        return list(model.categories)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(Path(__file__).with_name("page.html").read_bytes())

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(_reference(app.openapi()))

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> Response:
        return Response(
            record.encode({"error": ascii(str(error))[1:-1]}), 400, media_type="application/json"
        )

    @app.exception_handler(RequestValidationError)
    async def bad_body(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        where = next((part for part in first["loc"][1:] if isinstance(part, str)), "the body")
        hint = "; send a JSON object, as application/json" * (where == "the body")
        return JSONResponse({"error": f"{ascii(where)[1:-1]}: {first['msg']}{hint}"}, 400)

    shared = CORSMiddleware(app, allowed, ["GET", "POST"], ["Content-Type"])
    return Guard(shared, hosts, allowed)


def _reference(spec: dict[str, Any]) -> str:
    """The OpenAPI description as a plain page."""
    parts = [
        '<!doctype html><meta charset="utf-8"><title>sketchrnn API</title>',
        "<style>body{font:15px system-ui;max-width:48em;margin:2em auto}td{padding:6px}</style>",
        '<h1>sketchrnn API</h1><p>As <a href="openapi.json">OpenAPI</a>. Errors are {error}.</p>',
    ]
    for path, methods in spec["paths"].items():
        for method, route in methods.items():
            parts.append(
                f"<h2>{method.upper()} {path}</h2><p>{escape(route['description'])}</p><table>"
            )
            if body := route.get("requestBody"):
                name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                for key, field in spec["components"]["schemas"][name]["properties"].items():
                    cells = (key, field.get("description", ""), field.get("default", ""))
                    parts.append("<tr>" + "".join(f"<td>{escape(str(cell))}" for cell in cells))
            parts.append("</table>")
    return "\n".join(parts)
