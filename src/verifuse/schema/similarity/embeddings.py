"""Sentence embeddings of column names, on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from verifuse.errors import VerifuseError, needs_extra
from verifuse.inference.arrays import Floats

BATCH = 128
MOST_TOKENS = 32


def embed(phrases: Sequence[str], model: str) -> Floats:
    """A unit vector for each phrase. `model` is a folder or a name on Hugging Face."""
    with needs_extra("embeddings", "--embeddings"):
        import onnxruntime
        from tokenizers import Padding, Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json")).compile()
    session = onnxruntime.InferenceSession(_file(model, "onnx/model.onnx"), providers=["CPUExecutionProvider"])
    distinct = sorted(set(phrases), key=lambda phrase: (len(phrase), phrase))
    vectors: dict[str, Floats] = {}
    for start in range(0, len(distinct), BATCH):
        batch = distinct[start : start + BATCH]
        tokens = tokenizer.encode_batch(batch, padding=Padding(), truncation=Truncation(MOST_TOKENS))
        ids = np.array([each.ids for each in tokens])
        mask = np.array([each.attention_mask for each in tokens])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {given.name: inputs[given.name] for given in session.get_inputs()})[0]
        vectors.update(zip(batch, (states * mask[..., None]).sum(axis=1), strict=True))
    found = np.array([vectors[phrase] for phrase in phrases], dtype=np.float32)
    return found / np.linalg.norm(found, axis=1, keepdims=True)


def _file(model: str, name: str) -> str:
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise VerifuseError(f"{model} has no {name}. Give a folder with tokenizer.json and onnx/model.onnx.")
        return str(Path(model) / name)
    with needs_extra("embeddings", "--embeddings"):
        from huggingface_hub import hf_hub_download
    try:
        return str(hf_hub_download(model, name))
    except (OSError, ValueError) as error:
        raise VerifuseError(
            f"{model} is no folder, and its {name} could not be downloaded ({type(error).__name__}). "
            "Give a model's name, such as Xenova/all-MiniLM-L6-v2, or a folder that holds it."
        ) from None
