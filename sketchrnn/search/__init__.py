"""Finding pictures by drawing them."""
