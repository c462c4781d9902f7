"""The bundled model, with its recipe and card."""
