"""Text as tokens. Words are made of bytes, so there is no <UNK> to read or to write."""

from collections.abc import Iterable, Sequence
from typing import Self

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

PADDING = 0


class Subwords:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "<pad>" in a review is text.

    @classmethod
    def learn(cls, texts: Iterable[str], size: int) -> Self:
        """Byte-level BPE in lower case, as GloVe's words are."""
        tokenizer = Tokenizer(models.BPE())
        tokenizer.normalizer = normalizers.Lowercase()
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        tokenizer.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            min_frequency=2,
            special_tokens=["<pad>"],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(tokenizer)

    @classmethod
    def from_json(cls, stored: str) -> Self:
        return cls(Tokenizer.from_str(stored))

    def to_json(self) -> str:
        return self._tokenizer.to_str()

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens).strip()

    def whole_words(self) -> dict[str, int]:
        """The tokens that start a word, by their text."""
        pieces = self._tokenizer.decode_batch([[token] for token in range(len(self))])
        return {piece[1:]: token for token, piece in enumerate(pieces) if piece.startswith(" ")}
