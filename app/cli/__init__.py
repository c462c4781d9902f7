"""The `sketchrnn` command."""
