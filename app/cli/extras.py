"""Telling people how to install the optional parts."""

import os
import sys
from importlib.util import find_spec

from sketchrnn import InputError

_MODULES = {
    "train": ("keras", "tensorflow", "tf2onnx", "tensorboard"),
    "plots": ("matplotlib",),
    "photos": ("torch", "transformers"),
}


def require(extra: str, purpose: str) -> None:
    if missing := [module for module in _MODULES[extra] if not find_spec(module)]:
        line = f'pip install ".[{extra}]"'
        raise InputError(f"{purpose} needs {missing[0]}; in the sketchrnn folder, run: {line}")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # it remarks on every model's config
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
