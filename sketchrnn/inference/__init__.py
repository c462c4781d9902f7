"""Running a saved model on ONNX Runtime."""
