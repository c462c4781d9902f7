"""Reading and writing drawings: one module a format, behind `read` and `write`."""
