"""The method of `SumModel` that writes the explorer."""

from sumparts.arrays import PathLike
from sumparts.explorer.contents import Contents
from sumparts.explorer.words import word_contents
from sumparts.explorer.writing import Page, write_page
from sumparts.pipeline.base import BaseModel
from sumparts.runtime.guard import reads


class ExplorerMethods(BaseModel):
    def explore(self, path: PathLike | None = None) -> Page | None:
        """Make a page on which anyone can explore the words and terms, or the items.

        It is one HTML file of at most 15 MB, which needs no server and no network. Of a large
        model it has the most frequent keys. Making it needs the extra `explore`.

        Args:
            path: the file to write. Leave it out in a notebook.

        Returns:
            Without `path`, the page, which a notebook shows in place.

        Raises:
            RuntimeError: if the model is not trained.
            ValueError: if fewer than two keys have vectors.

        Example:
            >>> from gensim.test.utils import datapath
            >>> text = datapath("lee_background.cor")
            >>> SumModel(corpus_file=text, min_count=9, epochs=0).explore("news.html")
        """
        return write_page(self._explorer_contents(), path, self.workers)

    @reads
    def _explorer_contents(self) -> Contents:
        """Copies, so that the slow work holds up no update."""
        return word_contents(self._phrase_vectors(), self._trained())
