"""A vision-language model, through transformers. Only indexing and `--text` need it."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from sketchrnn.environment import environment
from sketchrnn.errors import InputError
from sketchrnn.hardware import has_bfloat16
from sketchrnn.parallel import chunks
from sketchrnn.sketch.sketch import Floats

# Read on import, so a program that has imported transformers already keeps its own settings.
with environment(
    HF_HUB_DISABLE_TELEMETRY="1",
    TRANSFORMERS_VERBOSITY=os.environ.get("TRANSFORMERS_VERBOSITY", "error"),
    HF_HUB_DISABLE_PROGRESS_BARS=os.environ.get("HF_HUB_DISABLE_PROGRESS_BARS", "1"),
):
    import torch
    import transformers
    from huggingface_hub import constants  # noqa: F401 - which is what reads two of them

_TEXT_BATCH = 64


@lru_cache(1)
def embedder_named(name: str) -> "Embedder":
    """The last one is kept, since loading takes seconds."""
    return Embedder(name)


class Embedder:
    """Pictures and texts as unit vectors. A dot product times `scale` is a logit."""

    def __init__(self, name: str) -> None:
        """`name` is a Hugging Face model or a folder: SigLIP, CLIP or the like."""
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        native = torch.cuda.is_bf16_supported() if self._device == "cuda" else has_bfloat16()
        self._dtype = torch.bfloat16 if native else torch.float32
        try:
            try:  # the network is used only to fetch what is not here yet
                self._processor, model = self._load(name, local_files_only=True)
            except (OSError, ValueError):
                self._processor, model = self._load(name, local_files_only=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load {name}: {str(error).splitlines()[0]}") from error
        if not hasattr(model, "get_text_features"):
            raise InputError(f"{name} does not embed both pictures and text, as SigLIP and CLIP do")
        self._model = model.to(self._device).eval()
        self.scale = float(model.logit_scale.detach().float().exp())

    def _load(self, name: str, local_files_only: bool) -> tuple[Any, Any]:
        options = {"local_files_only": local_files_only}
        model = transformers.AutoModel.from_pretrained(name, dtype=self._dtype, **options)
        return transformers.AutoProcessor.from_pretrained(name, **options), model

    @torch.inference_mode()
    def pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        inputs = self._processor(images=pictures, return_tensors="pt")
        return _unit(self._model.get_image_features(**inputs.to(self._device, dtype=self._dtype)))

    @torch.inference_mode()
    def texts(self, texts: Sequence[str]) -> Floats:
        parts, longest = [], self._model.config.text_config.max_position_embeddings
        for batch in chunks(texts, _TEXT_BATCH):
            # SigLIP reads the last position, so it needs the full padding that it was trained with.
            tokens = self._processor(
                text=batch,
                padding="max_length",
                max_length=longest,
                truncation=True,
                return_tensors="pt",
            )
            parts.append(_unit(self._model.get_text_features(**tokens.to(self._device))))
        return np.concatenate(parts)


def _unit(output: Any) -> Floats:
    return torch.nn.functional.normalize(output.pooler_output.float(), dim=1).cpu().numpy()
