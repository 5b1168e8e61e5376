"""Binary trees over sentences, and the brackets that they are written in."""

import re
from dataclasses import dataclass
from typing import Any

MAX_SENTENCE_TOKENS = 1_000

# A no-break space is part of its word, as in the Stanford Sentiment Treebank's "8 1/2".
_PIECE = re.compile(r"[()]|[^() \t\r\n]+")
_LEAF = re.compile(r"\([^()]*\)")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "\\/": "/", "\\*": "*"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_TOO_LONG = f"The tree is past the limit of {MAX_SENTENCE_TOKENS:,} words."
_NO_TREE = "A Tree joins two neighbours at a time until one node is left, and labels every node."


@dataclass(frozen=True)
class Tree:
    """A binary tree over a sentence, with a label at every node.

    The nodes are numbered: first the words, then the phrases, each after its two parts. So the
    whole sentence is the last. `str(tree)` gives the brackets that `from_string` reads.

    Attributes:
        words: The sentence's tokens.
        joins: For each phrase, the numbers of its left and right parts.
        labels: The label of each node.

    Example:
        >>> tree = Tree.from_string("(1 (2 not) (3 good))")
        >>> tree.words, tree.joins, tree.labels, tree.label
        (('not', 'good'), ((0, 1),), (2, 3, 1), 1)
    """

    words: tuple[str, ...]
    joins: tuple[tuple[int, int], ...]
    labels: tuple[Any, ...]

    def __post_init__(self) -> None:
        if len(self.words) > MAX_SENTENCE_TOKENS:
            raise ValueError(_TOO_LONG)
        unjoined = {node: (node, node + 1) for node in range(len(self.words))}
        for node, (left, right) in enumerate(self.joins, len(self.words)):
            first, second = unjoined.pop(left, None), unjoined.pop(right, None)
            if not first or not second or first[1] != second[0]:
                raise ValueError(_NO_TREE)
            unjoined[node] = first[0], second[1]
        if len(unjoined) != 1 or len(self.labels) != 2 * len(self.words) - 1:
            raise ValueError(_NO_TREE)

    @property
    def label(self) -> Any:
        """The label of the whole sentence."""
        return self.labels[-1]

    @property
    def spans(self) -> list[tuple[int, int]]:
        """For each node, where its words start and stop."""
        spans = [(start, start + 1) for start in range(len(self.words))]
        for left, right in self.joins:
            spans.append((spans[left][0], spans[right][1]))
        return spans

    @property
    def heights(self) -> list[int]:
        """For each node, the number of joins on the longest way down to a word."""
        heights = [0] * len(self.words)
        for left, right in self.joins:
            heights.append(1 + max(heights[left], heights[right]))
        return heights

    @classmethod
    def from_string(cls, text: str) -> "Tree":
        """Read a tree in which each node is `(label word)` or `(label node node)`.

        A label that is a whole number becomes an `int`, and `-LRB-` and `-RRB-` become brackets.
        A tree that is malformed, or has more than 1,000 words, is a `ValueError`.
        """
        if text.count("(") >= 2 * MAX_SENTENCE_TOKENS:
            raise ValueError(_TOO_LONG)
        count = len(_LEAF.findall(text))
        words, joins, labels = list[str](), list[tuple[int, int]](), dict[int, Any]()
        open_nodes: list[list[Any]] = [[]]
        for piece in _PIECE.findall(text):
            if piece == "(":
                open_nodes.append([])
            elif piece != ")":
                open_nodes[-1].append(piece)
            elif len(open_nodes) == 1:
                raise ValueError("The tree has a ')' that closes nothing.")
            else:
                match open_nodes.pop():
                    case [str(label), str(word)]:
                        open_nodes[-1].append(node := len(words))
                        words.append(_ESCAPE.sub(lambda found: _ESCAPES[found[0]], word))
                    case [str(label), int(left), int(right)]:
                        open_nodes[-1].append(node := count + len(joins))
                        joins.append((left, right))
                    case parts:
                        shown = " ".join(p if isinstance(p, str) else "(...)" for p in parts)
                        raise ValueError(
                            f"The tree has the node ({shown:.60}), but each must be (label word) "
                            "or (label (...) (...)), with exactly two parts."
                        )
                labels[node] = int(label) if _WHOLE_NUMBER.fullmatch(label) else label
        if len(open_nodes) > 1:
            raise ValueError("The tree has a '(' that is not closed. A tree must be on one line.")
        if [type(node) for node in open_nodes[0]] != [int]:
            raise ValueError(f"Expected one tree, such as (1 (2 not) (3 good)), not {text!r:.60}.")
        return cls(tuple(words), tuple(joins), tuple(labels[node] for node in sorted(labels)))

    def __str__(self) -> str:
        texts = [
            re.sub(r"[ \t\r\n]", "\xa0", word).replace("(", "-LRB-").replace(")", "-RRB-")
            for word in self.words
        ]
        texts = [f"({label} {text})" for label, text in zip(self.labels, texts, strict=False)]
        for left, right in self.joins:
            texts.append(f"({self.labels[len(texts)]} {texts[left]} {texts[right]})")
        return texts[-1]
