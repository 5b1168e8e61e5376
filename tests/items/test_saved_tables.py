"""Attributes and baskets as spreadsheets and databases save them."""

import pytest

from sumparts.items.basket_files import baskets_in
from sumparts.items.descriptions import Descriptions


def described(tmp_path, content):
    (path := tmp_path / "attributes.csv").write_text(content, "utf-8")
    found = Descriptions.of(path, {})
    return found.keys, found.hashes.values.tolist()


@pytest.mark.parametrize(
    "content",
    [
        *(
            f"id;brand;price\ntea;Café Noir;{price}\n"
            for price in ("1,202.5", "1.202,5", "1\xa0202,5 €", "$1202.50", "1.2025E+03")
        ),
        "id,brand,price\ntea,Cafe\u0301\xa0Noir,1202.5\nTotal,,1202.5\n",
    ],
)
def test_attributes_are_the_same_in_any_spelling(tmp_path, content):
    plain = described(tmp_path, "id,brand,price\ntea,Café Noir,1202.5\n")
    assert described(tmp_path, content) == plain
    assert described(tmp_path, "id,brand,price\ntea,Café Noir,1.2025\n") != plain


def test_null_is_no_item_and_a_rounded_id_is_refused(tmp_path):
    (path := tmp_path / "baskets.csv").write_text("tea,NULL\nNULL\njam,tea,figs\n")
    assert list(baskets_in([str(path)], "utf-8")) == [["tea"], ["jam", "tea", "figs"]]
    path.write_text("tea,4.00638E+12\n")
    with pytest.raises(ValueError, match="lost its last digits"):
        list(baskets_in([str(path)], "utf-8"))
    with pytest.raises(ValueError, match="lost its last digits"):
        described(tmp_path, "id,brand\n4.00638E+12,Acme\n")
