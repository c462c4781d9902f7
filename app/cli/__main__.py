"""`python -m sketchrnn_app.cli` is the same as `sketchrnn`."""

from .main import main

main()
