"""The methods of `SumModel` that save, load, pickle and copy it."""

import copy
import io
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from sumparts.arrays import PathLike
from sumparts.pipeline import gensim_arguments
from sumparts.pipeline.base import BaseModel
from sumparts.pipeline.gensim_arguments import WORD2VEC_SETTINGS
from sumparts.pipeline.one_shot import LastCorpus
from sumparts.queries import model2vec
from sumparts.queries.pickling import if_picklable
from sumparts.resources import Resources
from sumparts.runtime.guard import reads
from sumparts.storage import model_file, release_1_pickles

Model = TypeVar("Model", bound="FileMethods")

_PICKLED_RESOURCES = ("workers", "progress", "memory_limit")
_MACHINERY = ("_state", "_resources", "_last_corpus", "_loss_set_aside")


class FileMethods(BaseModel):
    _capabilities: model_file.Parts

    @reads
    def save(
        self,
        path: Any,
        trainable: bool = True,
        *,
        ignore: Iterable[str] = (),
        **pickle_settings: Any,
    ) -> None:
        """Write the model as one file, which holds no pickle.

        An existing file is replaced only once the new one is whole. Attributes that you have set
        on the model are saved too, if they are plain values or numeric arrays. Functions, such as
        `trim_rule` and `callbacks`, are not. gensim's `separately`, `sep_limit` and
        `pickle_protocol` are accepted, and not needed.

        Args:
            path: a path, a URL or a file that is open for writing bytes. A suffix such as ``.gz``
                compresses it.
            trainable: whether to keep the counts. Without them the file is far smaller, and the
                model still answers queries and infers vectors, but can't be trained further.
            ignore: names of your own attributes to leave out.

        Raises:
            ValueError: if `wv` has lost some of the model's words or dimensions.
            OSError: if the file can't be written.

        Example:
            >>> model = SumModel(vector_size=8)
            >>> model.comment = "not trained yet"
            >>> model.save("new.model")
            >>> SumModel.load("new.model").comment
            'not trained yet'
        """
        gensim_arguments.ignore(
            dict.fromkeys(pickle_settings), gensim_arguments.PICKLE_SETTINGS, "save"
        )
        left_out = {"wv", "trim_rule", "callbacks", "hashfxn", *ignore}
        attributes = {
            name: value
            for name, value in self._plain_attributes().items()
            if name not in left_out and value is not WORD2VEC_SETTINGS.get(name, self)
        }
        saved = model_file.Saved(self._state, self._phrase_vectors(), attributes)
        model_file.save(saved, path, trainable)

    @reads
    def export(self, folder: PathLike, format: str = "model2vec") -> None:
        """Write a sentence encoder that model2vec and sentence-transformers load without sumparts.

        A text's vector there points as `wv.compose(text, weighting="sif")` does, and unknown words
        go by their spelling. `sumparts export` writes the words in other formats.

        Args:
            folder: A new folder, an empty one, or that of an earlier export.
            format: Only ``"model2vec"``.
        """
        self._trained()
        model2vec.check_folder(folder, format)
        model2vec.export_words(self._phrase_vectors(), folder)

    @classmethod
    def load(
        cls: type[Model],
        path: Any,
        mmap: str | None = None,
        *,
        tokenizer: Any = None,
        phrases: Any = None,
        **resources: Any,
    ) -> Model:
        """Read a model that `save` wrote, in this release or an earlier one.

        Args:
            path: a path, a URL or a file that is open for reading bytes.
            mmap: ``"r"`` leaves the vectors in the file, so that processes share their memory.
            tokenizer: the function that the model's text was tokenised with, if it was one of
                your own. A file can't hold it.
            phrases: likewise, the function that found its phrases. Only an update needs it.
            **resources: `workers`, `progress`, `memory_limit`, `temp_dir`, `executor` and
                `checkpoint`, as for `SumModel`. They are not saved with a model.

        Returns:
            The model.

        Raises:
            ValueError: if the file is damaged, or is not a sumparts model. For a file of gensim's,
                the message says how to open it.

        Example:
            >>> SumModel(vector_size=8).save("new.model.gz")
            >>> SumModel.load("new.model.gz", workers=1)
            SumModel<vocab=0, vector_size=8, recipe=tuned>
        """
        model = cls()
        model._resources = Resources(**resources)
        saved = model_file.load(path, cls._capabilities, mmap, tokenizer, model._resources.budget)
        if saved.wv is None:
            raise ValueError(f"{path} is a part of a pickled model, and has no vectors.")
        model._state, model.wv = saved.state, saved.wv
        if phrases is not None:
            if saved.state.phrase_source is not None or not callable(phrases):
                raise ValueError("Pass phrases only if the model had a function, and pass that.")
            model._state = replace(saved.state, phrase_source=phrases)
        for name, value in saved.attributes.items():
            if name not in ("wv", *_MACHINERY) and not hasattr(cls, name):
                setattr(model, name, value)
        return model

    def _plain_attributes(self) -> dict[str, Any]:
        """All but the model's own machinery."""
        return {name: value for name, value in vars(self).items() if name not in _MACHINERY}

    @reads
    def __getstate__(self) -> dict[str, Any]:
        """The state is held as its file's bytes, which no renaming of classes can break."""
        state, tokenizer = self._state, self._state.statistics.tokenizer
        model_file.save(model_file.Saved(state), content := io.BytesIO())
        functions = {"phrases": state.phrase_source, "tokenizer": tokenizer and tokenizer.rule}
        kept = {name: if_picklable(value) for name, value in functions.items() if callable(value)}
        return self._plain_attributes() | {
            "_state": {"file": content.getvalue(), **kept},
            "_resources": {name: getattr(self, name) for name in _PICKLED_RESOURCES},
            "trim_rule": if_picklable(self.trim_rule),
            "callbacks": [],
        }

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        self.__dict__.update(pickled)
        if contents := self.__dict__.pop("_contents", None):
            self.wv = contents.wv
            self._state = release_1_pickles.state_of(contents, self._capabilities)
        else:
            held = pickled["_state"]
            state = model_file.load(
                held["file"], self._capabilities, None, held.get("tokenizer")
            ).state
            self._state = replace(state, phrase_source=held.get("phrases", state.phrase_source))
        self._resources, self._last_corpus = Resources(**pickled["_resources"]), LastCorpus()

    @reads
    def __copy__(self) -> Any:
        return self._copy(self._plain_attributes() | {"wv": copy.copy(self.wv)})

    @reads
    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self._copy(copy.deepcopy(self._plain_attributes() | {"callbacks": []}, memo))

    def _copy(self, attributes: dict[str, Any]) -> Any:
        """The state never changes, so copies share it."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(attributes)
        twin._state = replace(self._state, history=copy.deepcopy(self.history))
        resources = {name: getattr(self, name) for name in _PICKLED_RESOURCES}
        twin._resources = Resources(**resources, temp_dir=self.temp_dir)
        twin._last_corpus = LastCorpus()
        return twin
