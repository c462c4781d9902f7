"""The Keras layers, their losses and their export to ONNX."""
