"""What a model is: its sizes, inputs, output distribution and file. In NumPy alone."""
