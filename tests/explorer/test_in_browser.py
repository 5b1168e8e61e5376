"""The page in Chromium, opened from disk with the network off."""

import csv
import shutil
from itertools import combinations

import numpy as np
import pytest
from conftest import LEE
from support.pages import Visitor

from sumparts import DocumentModel, SumModel
from sumparts.explorer import contents

pytest.importorskip("openTSNE")
playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

HOSTILE = ["</script>", "<img src=x onerror=alert(1)>", "=1+1", "@sum(a1)", 'a "b", c', "<!--"]
HOSTILE += ["__proto__", "$style", "a&b#c%20", "-", "Help! - The Beatles", "c++"]
FOREIGN = ["北京", "北京大学", "שלום עולם", "مرحبا", "Café", "w" * 300]
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "color_scheme": "dark"}


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visitor(browser, request):
    visitor = Visitor(browser, **getattr(request, "param", {}))
    yield visitor
    visitor.page.context.close()
    assert not visitor.trouble


@pytest.fixture(scope="module")
def news(model, tmp_path_factory):
    model.explore(path := tmp_path_factory.mktemp("pages") / "news.html")
    return path


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Items with awkward names."""
    random, items = np.random.default_rng(1), [*HOSTILE, *FOREIGN, "\u202eevil", 1234]
    baskets = [[items[row] for row in random.permutation(len(items))[:4]] for _ in range(300)]
    path = tmp_path_factory.mktemp("pages") / "shop.html"
    SumModel(baskets * 99, ordered=False, vector_size=8).explore(path)
    return path


def assert_apart(labels):
    for first, second in combinations(labels, 2):
        across = min(first[3], second[3]) - max(first[1], second[1])
        down = min(first[4], second[4]) - max(first[2], second[2])
        assert min(across, down) <= 0, (first, second)


def test_neighbours_and_sums_are_pythons(visitor, news, model):
    visitor.open(news)
    terms, agreed = model.terms, []
    for text, positive, negative in [
        ("Police", ["police"], []),
        ("prime minister", ["prime minister"], []),
        ("cricket police fire", ["cricket police fire"], []),
        ("israeli - israel + australia", ["israeli", "australia"], ["israel"]),
        ("israeli-israel+australia", ["israeli", "australia"], ["israel"]),
        ("prime minister -howard +cricket team", ["prime minister", "cricket team"], ["howard"]),
    ]:
        found, expected = visitor.ask(text), dict(terms.most_similar(positive, negative, topn=30))
        agreed += [key in list(expected)[:10] for key in found[:10]]
        cosines = [float(cosine) for cosine in visitor.texts("#neighbours .cosine")]
        assert cosines == pytest.approx([expected[key] for key in found], abs=0.01)
        counts = [f"{terms.get_vecattr(key, 'count'):,}" for key in found]
        assert visitor.texts("#neighbours .count") == counts
    assert np.mean(agreed) >= 0.95

    visitor.ask("cricket police fire")
    read_back = [word for word, _ in model.retrieve_words(model.wv["cricket police fire"], 3)]
    assert set(visitor.texts("#read-back .chip")[:3]) == set(read_back)
    assert visitor.ask("police - police") == [] and "nothing" in visitor.texts(".notice")[0]


def test_a_choice_is_lit_and_explained(visitor, news, model):
    visitor.open(news, q="cricket")
    neighbours = visitor.texts("#neighbours .key")
    lit = {label[0] for label in visitor.labels()}
    assert "cricket" in lit and len(lit & set(neighbours)) >= 8
    records = model.explain("cricket", neighbours[0], topn=None)
    near_both = {
        one["context"] for one in records if one["share"] > 0 and all(one["counts"] or [0])
    }
    reasons = visitor.texts("#neighbours li:first-child .why bdi")
    assert reasons and set(reasons) <= near_both


def test_the_reasons_are_among_the_leading_groups_of_explain(visitor, news, model):
    visitor.open(news)
    leads = []
    for key in ["cricket", "police", "fire", "prime minister"]:
        for place, neighbour in enumerate(visitor.ask(key)[:5], 1):
            groups = model.explain(key, neighbour)[:3]
            reasons = visitor.texts(f"#neighbours li:nth-child({place}) .why bdi")
            leads += [any(word in group["contexts"] for group in groups) for word in reasons]
    assert len(leads) > 60 and np.mean(leads) > 0.7


def test_search_completes_and_forgives(visitor, news):
    page = visitor.open(news)
    for typed, wanted in [
        ("PALEST", "palestinian"),
        ("plaestinian", "palestinian"),
        ("afhgani", "afghanistan"),
        ("ministe", "prime minister"),
        ("police + crick", "cricket"),
    ]:
        page.fill("#query", typed)
        assert wanted in visitor.texts("#completions bdi"), typed
    assert visitor.ask("prime minitser") == visitor.ask("prime minister")
    assert visitor.ask("police-999") == []
    visitor.ask("polcie qqqqq")
    assert visitor.texts("h2")[0] == "police" and len(visitor.texts(".notice")) == 2


@pytest.mark.parametrize("visitor", [{}, PHONE], indirect=True, ids=["desktop", "phone"])
def test_labels_never_overlap_and_the_page_fits(visitor, news, shop):
    for path, query in [(news, ""), (news, "police"), (shop, "w" * 300)]:
        page = visitor.open(path, q=query)
        for key in ["0", "+", "+", "ArrowLeft", "+"]:
            assert_apart(labels := visitor.labels())
            assert labels or path == shop
            page.press("canvas", key)
        widths = "[...document.querySelectorAll('html, #panels, #answer')]"
        assert page.evaluate(f"{widths}.every(one => one.scrollWidth <= one.clientWidth)")


def test_the_map_opens_on_regions_and_follows_the_mouse(visitor, news):
    page = visitor.open(news)
    names, labels = visitor.texts(".region bdi:first-child"), visitor.labels()
    assert len(names) > 5 and set(names) <= {label[0] for label in labels}
    assert not {"the", "had", "when", "of"} & set(names)

    box, (name, left, top, *_) = page.locator("canvas").bounding_box(), labels[0]
    page.mouse.move(box["x"] + 300, 300)
    page.mouse.down()
    page.mouse.move(box["x"] + 320, 310)
    page.mouse.up()
    assert visitor.labels()[0][:3] == [name, pytest.approx(left + 20), pytest.approx(top + 10)]

    page.mouse.wheel(0, -200)
    word, left, top, right, bottom = visitor.labels()[-1]
    page.mouse.click(box["x"] + (left + right) / 2, (top + bottom) / 2)
    assert visitor.texts("h2")[0] == word


def test_dark_and_light(visitor, news):
    page = visitor.open(news)
    colours = (
        "[getComputedStyle(document.body).color, document.querySelector('canvas').toDataURL()]"
    )
    visitor.labels()
    light = page.evaluate(colours)
    page.emulate_media(color_scheme="dark")
    visitor.labels()
    assert all(map(str.__ne__, light, page.evaluate(colours)))


def test_a_list_is_built_by_keyboard_and_shared_by_address(visitor, news, model):
    page = visitor.open(news)
    page.keyboard.type("/cricke")
    for key in ["ArrowDown", "Enter", "Tab", "Space", "Tab", "Space"]:
        page.keyboard.press(key)
    ticked = ["cricket", visitor.texts("#neighbours .key")[0]]
    assert visitor.texts("#ticked .key") == ticked
    expected = [key for key, _ in model.terms.most_similar(ticked, topn=12)]
    suggestions = visitor.texts("#suggestions .key")[:5]
    assert set(suggestions) <= set(expected)
    page.press("#suggestions input", "Space")
    page.keyboard.press("Space")
    ticked = visitor.texts("#ticked .key")
    assert ticked[2] == suggestions[0] and len(ticked) == 4

    visitor.ask("police + army")
    page.reload()
    page.wait_for_selector("#neighbours")
    assert (visitor.texts("h2")[0], visitor.texts("#ticked .key")) == ("police + army", ticked)
    page.click("#ticked input")
    page.go_back()
    playwright.expect(page.locator("#query")).to_have_value("cricket")
    assert visitor.texts("#ticked .key") == ticked[1:]


def test_awkward_keys_stay_text_in_the_page_and_the_csv(visitor, shop):
    keys = [*HOSTILE, *FOREIGN]
    page = visitor.open(shop, q="</script>", keep=keys)
    assert visitor.texts("h2")[0] == "</script>" and visitor.texts("#summary") == ["20 items"]
    assert "\\u202eevil" in visitor.texts("#neighbours .key")
    for key in keys:
        assert len(visitor.ask(key)) == 19 and visitor.texts("h2")[0] == key
    visitor.ask("Help! - The Beatles + c++ - =1+1")
    assert visitor.texts("h2 bdi") == ["Help! - The Beatles", "c++", "=1+1"]
    assert page.locator("img").count() == 0

    with page.expect_download() as download:
        page.click("text=Download CSV")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        cells = [row["key"] for row in csv.DictReader(file)]
    assert cells == [f"'{key}" if key[0] in "=@-" else key for key in keys]


def test_other_scripts_are_found_and_an_id_is_never_guessed(visitor, shop):
    page = visitor.open(shop)
    for typed, wanted in [("北", {"北京", "北京大学"}), ("cafe", {"Café"}), ("עול", {"שלום עולם"})]:
        page.fill("#query", typed)
        assert set(visitor.texts("#completions bdi")) == wanted
    visitor.ask("שלום עולם")
    assert page.evaluate("document.querySelector('h2 bdi').matches(':dir(rtl)')")
    assert visitor.ask("1235") == [] and visitor.texts("#answer .chip") == ["1234"]


def test_documents_are_found_by_tag_and_by_words(visitor, tmp_path):
    with open(LEE, encoding="utf-8") as file:
        texts = file.read().splitlines()[:100]
    docs = DocumentModel(texts, vector_size=64, epochs=1)
    docs.explore(tmp_path / "docs.html", text=texts)
    visitor.open(tmp_path / "docs.html")
    for typed, expected in [
        ("7", docs.dv.most_similar(7)),
        ("israeli police", docs.most_similar("israeli police")),
    ]:
        assert len(set(visitor.ask(typed)[:10]) & {str(tag) for tag, _ in expected}) >= 9
    nearest = int(visitor.texts("#neighbours .key")[0])
    assert visitor.texts("#neighbours .snippet")[0][:40] in texts[nearest]


def test_a_notebook_shows_the_page_which_says_what_it_left_out(
    visitor, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(contents, "MOST_KEYS", 200)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<meta charset=utf-8>{model.explore()._repr_html_()}", "utf-8")
    visitor.page.goto(notebook.as_uri())
    frame = visitor.page.frame_locator("iframe")
    frame.locator("#query").fill("police")
    frame.locator("#query").press("Enter")
    assert frame.locator("#neighbours li").count() == 20
    summary = f"The 200 most frequent of the model’s {len(model.terms):,} words and terms"
    assert frame.locator("#summary").text_content() == summary


def test_the_policy_forbids_other_code(visitor, news):
    page = visitor.open(news)
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'),"
        " {textContent: 'window.ran = true'}))"
    )
    assert page.evaluate("window.ran") is None
    policy = page.get_attribute("[http-equiv]", "content")
    assert policy.startswith("default-src 'none'") and "connect-src" not in policy
    visitor.trouble.clear()  # the browser reported what it refused


@pytest.mark.parametrize("visitor", [PHONE | {"reduced_motion": "no-preference"}], indirect=True)
def test_a_pinch_zooms_and_the_map_flies_back_in_an_older_browser(visitor, news):
    visitor.page.add_init_script("delete Uint8Array.fromBase64")
    page = visitor.open(news)
    whole, screen = visitor.labels(), page.context.new_cdp_session(page)
    for event, apart in [("touchStart", 20), ("touchMove", 50), ("touchMove", 90)]:
        fingers = [{"x": 180 + side * apart, "y": 240} for side in (-1, 1)]
        screen.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert visitor.labels() != whole and not visitor.texts("#neighbours")
    page.click("#zoom-all")
    names = [label[0] for label in whole]
    assert any([label[0] for label in visitor.labels()] == names for _ in range(200))


@pytest.mark.filterwarnings("ignore:The vectors")
def test_chinese_is_split_into_words_and_a_term_leaves_out_its_own(visitor, tmp_path):
    words = ["北京", "大学", "上海", "学生", "老师", "经济", "发展"]
    sentences = np.random.default_rng(1).choice(words, (3_000, 6)).tolist()
    SumModel(sentences, terms=[["北京", "大学"]], vector_size=8).explore(tmp_path / "zh.html")
    visitor.open(tmp_path / "zh.html")
    assert set(visitor.ask("北京大学")) == set(words[2:])
    visitor.ask("上海经济发展")
    assert visitor.texts("h2")[0] == "上海 经济 发展"
