"""Telling people how to install the optional parts."""

import json
from importlib.util import find_spec

from sketchrnn.errors import InputError

_MODULES = {
    "train": ("keras", "tensorflow", "tf2onnx", "tensorboard"),
    "serve": ("fastapi", "uvicorn"),
    "plots": ("matplotlib",),
    "photos": ("torch", "transformers"),
}


def require(extra: str, purpose: str) -> None:
    if missing := [module for module in _MODULES[extra] if not find_spec(module)]:
        raise InputError(f"{purpose} needs {missing[0]}; run: {_install_line(extra)}")


def _install_line(extra: str) -> str:
    """From wherever this copy came: a folder, a wheel or a repository (PEP 610)."""
    from importlib.metadata import distribution  # these two are slow to import
    from urllib.request import url2pathname

    origin = json.loads(distribution("sketchrnn").read_text("direct_url.json") or '{"url": "."}')
    url: str = origin["url"]
    if repository := origin.get("vcs_info"):
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    if url.startswith("file://") or url == ".":
        wanted = f"{url2pathname(url.removeprefix('file://'))}[{extra}]"
    else:
        wanted = f"sketchrnn[{extra}] @ {url}"
    editable = "-e " * origin.get("dir_info", {}).get("editable", False)
    return f'pip install {editable}"{wanted}"'
