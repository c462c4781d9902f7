"""A vision-language model, through transformers. Only indexing and `--text` need it."""

import os
from collections.abc import Sequence
from typing import Any

# Read on import, so a program that has imported transformers already keeps its own settings.
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # it remarks on every model's config
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")

import numpy as np
import torch
import transformers
from PIL import Image

from sketchrnn.errors import InputError
from sketchrnn.hardware import has_bfloat16
from sketchrnn.parallel import chunks
from sketchrnn.sketch.sketch import Floats

_TEXT_BATCH = 64


class Embedder:
    """Pictures and texts as unit vectors. A dot product times `scale` is a logit."""

    def __init__(self, name: str) -> None:
        """`name` is a Hugging Face model or a folder: SigLIP, CLIP or the like."""
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._dtype = torch.bfloat16 if has_bfloat16() else torch.float32
        try:
            self._processor = transformers.AutoProcessor.from_pretrained(name)
            model = transformers.AutoModel.from_pretrained(name, dtype=self._dtype)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load {name}: {str(error).splitlines()[0]}") from error
        if not hasattr(model, "get_text_features"):
            raise InputError(f"{name} does not embed both pictures and text, as SigLIP and CLIP do")
        self._model = model.to(self._device).eval()
        self.scale = float(model.logit_scale.detach().float().exp())

    @torch.inference_mode()
    def pictures(self, pictures: Sequence[Image.Image]) -> Floats:
        pixels = self._processor(images=pictures, return_tensors="pt")["pixel_values"]
        return _unit(
            self._model.get_image_features(pixel_values=pixels.to(self._device, self._dtype))
        )

    @torch.inference_mode()
    def texts(self, texts: Sequence[str]) -> Floats:
        parts = []
        for batch in chunks(texts, _TEXT_BATCH):
            # SigLIP reads the last position, so it needs the full padding that it was trained with.
            tokens = self._processor(
                text=batch, padding="max_length", truncation=True, return_tensors="pt"
            )
            parts.append(_unit(self._model.get_text_features(**tokens.to(self._device))))
        return np.concatenate(parts)


def _unit(output: Any) -> Floats:
    return torch.nn.functional.normalize(output.pooler_output.float(), dim=1).cpu().numpy()
