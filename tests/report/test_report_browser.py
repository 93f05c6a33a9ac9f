"""The report as a reader uses it, in Chromium."""

import shutil

import pytest

from modeling_gbm_mtl.report import write_report
from modeling_gbm_mtl.segmentation import Segmenter
from modeling_gbm_mtl.task_config import TaskConfig

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.skipif(shutil.which("chromium") is None, reason="chromium is not on PATH")

REVIEW_TASKS = [
    TaskConfig(name="thing", kind="spans"),
    TaskConfig(name="verdict", kind="span_label", of="thing", labels=("negative", "neutral", "positive")),
    TaskConfig(name="remark", kind="spans"),
]


def at(text, phrase, **fields):
    return {"start": text.index(phrase), "end": text.index(phrase) + len(phrase), **fields}


def review(thing, remark, verdict, shop):
    text = f"We came at noon. The {thing} seemed {remark}."
    return {
        "text": text,
        "thing": [at(text, thing, verdict=verdict)],
        "remark": [at(text, remark)],
        "meta": {"shop": shop},
    }


REVIEWS = [
    *[review("soup", "tasty", "positive", "North")] * 3,
    *[review("Soups", "cold", "negative", "South")] * 2,
    *[review(f"dish{number}", "fine", "positive", "North") for number in range(40)] * 2,
    review("napkin", "plain", "neutral", "South"),
]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture(scope="module")
def split():
    return Segmenter()


@pytest.fixture
def show(browser, split, tmp_path):
    """Opens a report. Any console message, script error, dialog or further request fails the test."""
    output, problems = tmp_path / "report.html", []
    page = browser.new_page(offline=True)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: request.url == output.as_uri() or problems.append(request))

    def run(results, tasks=REVIEW_TASKS, title="Reviews", by=None):
        write_report(results, tasks=tasks, split=split, language="en", output=output, title=title, by=by)
        page.goto(output.as_uri())
        return page

    yield run
    page.close()
    assert problems == []


def test_a_bar_shows_its_words_and_marked_sentences(show):
    section = show(REVIEWS).get_by_role("region", name="thing by verdict")
    section.get_by_role("button", name="soup: 2 negative, 3 positive").click()
    expect(section.locator(".chip")).to_have_text(["tasty 3", "cold 2"])
    expect(section.locator("li p")).to_have_text(["The soup seemed tasty."] * 3 + ["The Soups seemed cold."] * 2)
    expect(section.locator("mark")).to_have_text(["soup"] * 3 + ["Soups"] * 2)
    expect(section.locator(".notice")).to_have_count(0)


def test_the_keyboard_chooses_a_bar_and_keeps_its_place(show):
    page = show(REVIEWS)
    bar = page.get_by_role("button", name="soup:")
    bar.press("Enter")
    expect(bar).to_be_focused()
    expect(bar).to_have_attribute("aria-pressed", "true")


def test_search_finds_a_rare_group_and_filters_sentences(show):
    page = show(REVIEWS)
    section = page.locator("section").first
    expect(section.get_by_role("button", name="napkin")).to_have_count(0)
    page.get_by_role("searchbox").fill("NAPK")
    expect(section.locator(".bar .name")).to_have_text(["napkin"])
    page.get_by_role("searchbox").fill("seemed cold")
    expect(section.locator("li")).to_have_count(2)


def test_the_breakdown_narrows_the_page(show):
    page = show(REVIEWS, by="shop")
    section = page.locator("section").first
    page.get_by_role("combobox").select_option(label="South (3)")
    expect(section.locator(".chart .name")).to_have_text(["napkin", "soup"])
    section.get_by_role("button", name="North: 83 positive").click()
    expect(page.get_by_role("combobox")).to_have_value("0")
    expect(section.get_by_role("button", name="soup: 3 positive")).to_be_visible()


def test_hostile_text_stays_text(show):
    attack = "</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>\"'"
    text = f"😀\ud83d\ude00 {attack} iced tea cup"
    things = [at(text, phrase, verdict="__proto__") for phrase in (attack, "iced tea", "tea cup")]
    tasks = [TaskConfig(name="thing", kind="spans"), TaskConfig(name="verdict", kind="span_label", of="thing")]
    results = [{"text": text, "thing": things, attack: "constructor", "meta": {"__proto__": attack}}]
    page = show(results, [*tasks, TaskConfig(name=attack, kind="label")], title=attack + "\ud800", by="__proto__")
    expect(page.locator("h1")).to_contain_text(attack)
    expect(page.locator("script")).to_have_count(2)
    section = page.locator("section").first
    assert "".join(section.locator("mark").all_text_contents()) == attack + "iced tea cup"
    section.get_by_role("button", name="tea cup: 1 __proto__").click()
    expect(section.locator("mark")).to_have_text(["tea cup"])


def test_every_kind_has_bars_with_examples_and_fits_a_phone(show):
    tasks = [
        TaskConfig(name="figure", kind="tags", labels=("plain", "figure"), background="plain"),
        TaskConfig(name="name", kind="spans", labels=("idea", "place")),
        TaskConfig(name="mood", kind="label", labels=("calm", "angry")),
        TaskConfig(name="topics", kind="labels", labels=("time", "money")),
        TaskConfig(name="stars", kind="value", pair=True),
        TaskConfig(name="class", kind="tags"),
    ]
    text = "Time flies in Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch today."
    result = {
        "text": text,
        "text_pair": "It is late.",
        "figure": [at(text, "flies")],
        "name": [at(text, text.split()[3], label="place")],
        "mood": "calm",
        "topics": ["time", {"label": "money"}],
        "class": [at(text, "flies", label="verb")],
    }
    results = [result | {"stars": stars, "meta": {"year": year}} for stars, year in [(1, 2020), (2, 2020), (4.5, 2021)]]
    page = show([*results, {"text": "", "mood": None, "stars": None}], tasks, by="year")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#section-0 .figures")).to_contain_text("20.0% of words")
    expect(page.locator("#section-4 .figures")).to_contain_text("2.5 mean")
    expect(page.locator("#section-4 .breakdown .figure")).to_have_text(["1.5", "4.5", "–"])
    expect(page.locator("section")).to_have_count(len(tasks))
    for section in page.locator("section").all():
        section.locator(".bar").first.click()
        expect(section.locator("li").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("combobox").select_option(label="(blank) (1)")
    expect(page.get_by_text("None found.")).to_have_count(len(tasks))


def test_a_sample_is_declared_beside_its_sentences(show):
    page = show([{"text": "Fine.", "mood": "calm"}] * 1500, [TaskConfig(name="mood", kind="label")])
    expect(page.locator("aside .notice")).to_contain_text("of these 1,500")


def test_empty_input_gives_a_page_that_says_so(show):
    expect(show([], by="shop").locator("main")).to_contain_text("no texts")
