"""Random drawings for the property tests."""

from hypothesis import strategies as st

from sketchrnn import Sketch


def _drawings(coordinate):
    stroke = st.lists(st.tuples(coordinate, coordinate), min_size=1, max_size=12)
    return st.lists(stroke, min_size=1, max_size=6).map(Sketch)


byte_sketches = _drawings(st.integers(0, 255))
sketches = _drawings(st.integers(-200_000, 200_000).map(lambda hundredths: hundredths / 100))
batches = st.lists(sketches, min_size=1, max_size=4)
