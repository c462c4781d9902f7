"""`sketchrnn serve`: the model as a JSON API, and one page that uses it."""
