"""A model's folder: safetensors, JSON and a tokenizer. `model.json` is written last."""

import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pipelines.errors import UsageError
from pipelines.store import files
from pipelines.store.fingerprint import differences, fingerprint
from ucepic_core.knowledge import Knowledge
from ucepic_core.recipe import Recipe
from ucepic_core.tokenizer import Tokenizer

if TYPE_CHECKING:
    from ucepic_core.model import UCEpic

FORMAT_VERSION = 1
CARD = "model.json"
_WEIGHTS, _KNOWLEDGE, _TOKENIZER = "model.safetensors", "knowledge.json", "tokenizer.json"


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    """Cheap to open and to send to a worker: each file is read only when it is asked for."""

    path: str
    model_id: str
    recipe: Recipe
    config: dict[str, Any]
    # What it was made from, and how the training went.
    settings: dict[str, Any]
    training: dict[str, Any]
    checksums: dict[str, str]

    @classmethod
    def find(cls, path: str) -> Self | None:
        card_path = files.join(path, CARD)
        try:
            card = files.read_json(card_path)
            if (version := card.pop("format_version")) > FORMAT_VERSION:
                raise UsageError(
                    f"{path} has model format {version}, and this whybeam reads formats up to "
                    f"{FORMAT_VERSION}. Upgrade whybeam."
                )
            return cls(
                **card | {"recipe": Recipe.from_json(card["recipe"])}, path=files.absolute(path)
            )
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(
                f"{card_path} is damaged ({error!r}). Copy or train it again."
            ) from None

    @classmethod
    def open(cls, path: str) -> Self:
        if model := cls.find(path):
            return model
        if files.exists(files.join(path, "model", CARD)):
            raise UsageError(
                f"{path} is not a model, but {files.join(path, 'model')} is. Give that."
            )
        raise UsageError(
            f"There is no finished model at {path}: it has no {CARD}. Check the path, or run "
            "`whybeam train`, which resumes where it stopped."
        )

    @classmethod
    def finished(cls, path: str, settings: dict[str, Any], *, overwrite: bool) -> Self | None:
        """The model that this very run made before. Another's is refused, unless overwritten."""
        old = cls.find(path)
        if old is None or old.settings == settings:
            return old
        if overwrite:
            return None
        raise UsageError(
            f"{path} was made from other data or settings: "
            f"{'; '.join(differences(old.settings, settings))}. "
            "Pass --overwrite to replace it, or choose another --out."
        )

    @classmethod
    def save(
        cls,
        path: str,
        model: "UCEpic",
        tokenizer: Tokenizer,
        knowledge: Knowledge | None,
        *,
        recipe: Recipe,
        settings: dict[str, Any],
        training: dict[str, Any],
    ) -> Self:
        from safetensors.torch import save_file

        with tempfile.TemporaryDirectory() as staged:
            save_file(model.state_dict(), Path(staged, _WEIGHTS))
            tokenizer.save(staged)
            if knowledge:
                files.write_json(files.join(staged, _KNOWLEDGE), asdict(knowledge))
            checksums = {f.name: files.sha256(str(f)) for f in sorted(Path(staged).iterdir())}
            # Without its card a folder is no model, so two models' files are never read as one.
            files.remove(files.join(path, CARD))
            files.remove(files.join(path, _KNOWLEDGE))
            files.copy_in(staged, path)
        identity = {
            "recipe": asdict(recipe),
            "config": asdict(model.config),
            "checksums": checksums,
        }
        card = {
            "format_version": FORMAT_VERSION,
            "model_id": fingerprint(identity)[:16],
            **identity,
        }
        files.write_json(
            files.join(path, CARD), {**card, "settings": settings, "training": training}
        )
        return cls.open(path)

    @property
    def fine_tuned(self) -> bool:
        return _KNOWLEDGE in self.checksums

    def require_fine_tuned(self) -> None:
        if not self.fine_tuned:
            raise UsageError(
                f"{self.path} is only pre-trained, and knows no reviews. Fine-tune it first: give "
                "it as --init to `whybeam train` or `whybeam run`."
            )

    def check(self) -> None:
        for name, checksum in self.checksums.items():
            path = files.join(self.path, name)
            if not files.exists(path) or files.sha256(path) != checksum:
                raise UsageError(f"{path} is missing or damaged. Copy or train the model again.")

    def knowledge(self) -> Knowledge:
        return Knowledge.from_json(files.read_json(files.join(self.path, _KNOWLEDGE)))

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(str(Path(self._local(_TOKENIZER)).parent))

    def network(self) -> "UCEpic":
        from safetensors.torch import load_file

        from ucepic_core.model import ModelConfig, UCEpic

        return UCEpic.from_weights(ModelConfig(**self.config), load_file(self._local(_WEIGHTS)))

    def _local(self, name: str) -> str:
        return files.local_copy(files.join(self.path, name))
