"""Telling people how to install the optional parts."""

from importlib.util import find_spec

from sketchrnn.errors import InputError

_MODULES = {
    "train": ("keras", "tensorflow", "tf2onnx", "tensorboard"),
    "plots": ("matplotlib",),
    "photos": ("torch", "transformers"),
}


def require(extra: str, purpose: str) -> None:
    if missing := [module for module in _MODULES[extra] if not find_spec(module)]:
        line = f'pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs {missing[0]}; in the sketchrnn folder, run: {line}")
