"""A small sentence encoder, which runs without PyTorch, and so beside Habitat."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from navmind.core.errors import InputError, NotDownloaded
from navmind.core.extras import has_extra, require_extra

MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX export of sentence-transformers' model
_TOKENIZER, _NETWORK = "tokenizer.json", "onnx/model.onnx"
_MAX_TOKENS = 64


class SentenceEncoder:
    """Threads may share one."""

    def __init__(self) -> None:
        require_extra("requests", "reading purposes and unknown words")
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(_download(_TOKENIZER))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a sentence is too little work to share out
        self._session = onnxruntime.InferenceSession(_download(_NETWORK), options, ["CPUExecutionProvider"])

    def is_word(self, word: str) -> bool:
        """Whether it is one of some 20,000 common English words."""
        return self._tokenizer.token_to_id(word) is not None

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, features) unit vectors."""
        encoded = [one.ids for one in self._tokenizer.encode_batch(list(texts))]
        means: dict[int, np.ndarray] = {}
        for length in set(map(len, encoded)):  # texts of one length need no padding
            rows = [row for row, ids in enumerate(encoded) if len(ids) == length]
            ids = np.array([encoded[row] for row in rows], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            means.update(zip(rows, self._session.run(None, inputs)[0].mean(axis=1)))
        vectors = np.array([means[row] for row in range(len(encoded))])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def is_at_hand() -> bool:
    """Whether the encoder is installed and downloaded."""
    return has_extra("requests") and all(map(_downloaded, (_TOKENIZER, _NETWORK)))


def sentence_encoder() -> SentenceEncoder:
    """The process's encoder, loaded at its first use."""
    if isinstance(loaded := _loaded(), str):
        raise InputError(loaded)
    return loaded


@cache
def _loaded() -> SentenceEncoder | str:
    """The encoder, or why there is none. A download that failed is not tried at every request."""
    try:
        return SentenceEncoder()
    except InputError as error:
        return str(error)


def _downloaded(file: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    return path if isinstance(path := try_to_load_from_cache(MODEL, file), str) else None


def _download(file: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return _downloaded(file) or hf_hub_download(MODEL, file)
    except OSError as error:
        cause = str(error).strip().partition("\n")[0]
        raise NotDownloaded(f"{MODEL} could not be downloaded. {cause}") from None
