import io
import subprocess
import sys

import pytest
from conftest import DATA

from sumparts.cli import main


def test_the_command_starts_without_torch_and_the_error_names_the_extra():
    script = (
        "import sys, gensim; from sumparts.cli import main; "
        "assert 'torch' not in sys.modules; sys.modules['torch'] = None; "
        "sys.exit(main(['nn', 'predict', 'model']))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.endswith('pip install ".[nn]"\n')


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs `sumparts nn` in a folder of small files, and gives its output or its error."""
    pytest.importorskip("torch")
    from support import made_up

    monkeypatch.chdir(tmp_path)
    made_up.WV.save_word2vec_format("wv.txt")
    (tmp_path / "trees").write_text("\n".join(made_up.trees(40, 1)))
    (tmp_path / "tags").write_text(made_up.as_conllu(made_up.tagged(40, 1)))
    for name, side in zip(("de", "en"), zip(*made_up.reversals(40, 1), strict=True), strict=True):
        (tmp_path / name).write_text("\n".join(side))

    def run(line, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        words = [
            str(DATA / f"nn-1-{w[1:]}.safetensors") if w[0] == "@" else w for w in line.split()
        ]
        return capsys.readouterr().err if main(["nn", *words]) else capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        ("sentiment trees --cell mean", {"cell": "mean"}),
        ("tagger tags --validation tags --dropout 0", {"dropout": 0}),
        ("translator de en --target-vectors wv.txt --no-attention", {"attention": False}),
    ],
)
def test_train(run, arguments, settings):
    from sumparts.nn.model import Model

    assert run(f"train {arguments} --vectors wv.txt --hidden-size 8 --epochs 2 -q -o model") == ""
    model = Model.load("model")
    assert len(model.history) == 2 and settings.items() <= model._settings.items()


def test_predict(run, tmp_path):
    assert run("predict @sentiment", "not good\n\nnot bad") == "0\n\n4\n"
    assert run("predict @sentiment --trees", "not good") == "(0 (2 not) (4 good))\n"
    assert run("predict @translator --beam-size 2", "a b c d\n") == "d c b a\n"
    assert run("predict @tagger tags -o tagged") == ""
    assert (tmp_path / "tagged").read_text() == (tmp_path / "tags").read_text()


def test_score(run):
    assert run("score @sentiment trees --binary --own-trees") == "1\n"
    assert run("score @tagger tags --spans") == "1\n"
    assert 90 < float(run("score @translator de en")) <= 100


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train tagger tags --vectors wv.txt -o tags", "tags is an input too"),
        ("train tagger tags --vectors wv.txt -o m --no-attention", "--no-attention is not for"),
        ("train translator de en --vectors wv.txt -o m", "needs --target-vectors"),
        ("train translator de --vectors wv.txt -o m", "the source, then the target"),
        ("train sentiment tags --vectors wv.txt -o m", "tags, line 1: Expected one tree"),
        ("predict @tagger de --trees", "--trees is not for"),
        ("predict wv.txt de", "wv.txt is not a model of sumparts.nn"),
    ],
)
def test_mistakes_are_named(run, line, message):
    assert message in run(line)
