"""The page as a reader uses it, in Chromium."""

import csv
import re
import shutil
from collections import Counter

import pytest
from generated_findings import at, hotel_reviews, report_of, result

from gbm_mtl_reviews.report import page as page_module
from gbm_mtl_reviews.report import write_report
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.runtime.topics import read_topics

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = [pytest.mark.slow, pytest.mark.skipif(shutil.which("chromium") is None, reason="chromium is not on PATH")]

HOTEL = hotel_reviews(300)
COLUMNS = {"rating": "stars", "date": "day", "by": ["branch", "room"]}


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Any console message, script error, dialog or further request fails the test."""
    output, problems = tmp_path / "report.html", []
    page = browser.new_page(offline=True)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: request.url.startswith(output.as_uri()) or problems.append(request))

    def run(results, *tasks, **request):
        write_report(report_of(results, *tasks, **request), output)
        page.goto(output.as_uri())
        return page

    yield run
    page.close()
    assert problems == []


def expect_counts(page, reviews):
    found = Counter((each["topic"], each["polarity"]) for review in reviews for each in review["opinion_tuples"])
    for topic in {topic for topic, _ in found}:
        complaints, neutral, praise = (found[topic, label] for label in ("negative", "neutral", "positive"))
        counts = f"{complaints} complaints?, {neutral} neutral, {praise} praise"
        expect(page.get_by_role("button", name=re.compile(f"^{topic}: {counts}"))).to_be_visible()


def test_every_count_follows_the_filters_and_back_undoes_them(show):
    page = show(HOTEL, **COLUMNS)
    expect_counts(page, HOTEL)
    page.get_by_label("branch").select_option("South")
    page.get_by_role("combobox", name="From").select_option("Jul 2025")
    chosen = [each for each in HOTEL if each["meta"]["branch"] == "South" and each["meta"]["day"] >= "2025-07"]
    expect_counts(page, chosen)
    page.get_by_role("combobox", name="Polarity").select_option("praise")
    page.get_by_role("button", name="staff:").click()
    praising = sum("staff was great" in each["text"] for each in chosen)
    for _ in ("as chosen", "from its link"):
        expect(page.locator("#section-0 .figures")).to_contain_text(f"{praising} of {len(chosen)} reviews match")
        expect(page.locator("aside li p").first).to_have_text("The staff was great.")
        expect(page.locator("tbody tr").first).to_contain_text(f"South{len(chosen)}")
        page.reload()
    for _ in range(4):
        page.go_back()
    expect_counts(page, HOTEL)


def test_a_statement_leads_to_its_sentences_and_a_sentence_to_its_review(show):
    page = show(HOTEL, **COLUMNS)
    page.locator(".fixes a").first.click()
    expect(page.locator("aside li p").first).to_have_text("The wifi was awful.")
    link = page.locator("aside li button").first
    row = int(link.inner_text().removeprefix("Row "))
    link.press("Enter")
    expect(page.locator("dialog p").last).to_have_text(HOTEL[row - 2]["text"])
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(link).to_be_focused()


def test_search_is_by_whole_words_with_either_apostrophe(show):
    texts = ["The tea wasn’t hot.", "The steak wasn't hot.", "The TEA was fine. The steak was not hot."]
    page = show([result(text, (None, "hot", "negative", "heat")) for text in texts])
    for query, found in {"tea": [0], "wasn't": [0, 1], "HOT steak": [1, 2], "(": []}.items():
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#section-0 .figures")).to_contain_text(f"{len(found)} of 3 reviews match")
        assert sorted(page.locator("aside li button").all_inner_texts()) == [f"Row {each + 2}" for each in found]


def test_a_view_is_saved_as_csv_and_printed_and_the_topics_as_yaml(show, tmp_path):
    page = show([*HOTEL, result("=cmd() wifi", ("wifi", None, "negative", "wifi"), branch="South")], **COLUMNS)
    page.get_by_label("branch").select_option("South")
    page.get_by_role("button", name="wifi:").click()
    for name, path in (("findings", "f.csv"), ("counts", "c.csv"), ("topics", "t.yaml")):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Save {name}").click()
        download.value.save_as(tmp_path / path)
    findings, counts = (
        list(csv.DictReader((tmp_path / n).read_text("utf-8-sig").splitlines())) for n in ("f.csv", "c.csv")
    )
    assert {(row["topic"], row["branch"]) for row in findings} == {("wifi", "South")}
    assert findings[-1]["sentence"] == "'=cmd() wifi"
    assert len(findings) == sum(int(counts[0][label]) for label in ("complaint", "neutral", "praise"))
    assert "wifi" in read_topics(tmp_path / "t.yaml")
    page.emulate_media(media="print")
    assert page.locator("select:visible").evaluate_all("all => all.map(each => each.value)") == ["wifi", "South"]


def test_the_keyboard_keeps_its_place_and_a_phone_has_a_way_back(show):
    page = show(HOTEL, **COLUMNS)
    bar = page.get_by_role("button", name="noise:")
    bar.press("Enter")
    expect(bar).to_be_focused()
    expect(bar).to_be_in_viewport()
    expect(bar).to_have_attribute("aria-pressed", "true")
    page.set_viewport_size({"width": 360, "height": 700})
    bar = page.get_by_role("button", name="staff:")
    bar.click()
    expect(page.locator("aside li").first).to_be_in_viewport()
    page.get_by_role("button", name="Back to the chart").click()
    expect(bar).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_packed_page_with_a_sample_says_so_and_counts_exactly(show, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_CHARACTERS", 5000)
    monkeypatch.setattr(page_module, "_PACKED_FROM", 0)
    page = show(HOTEL, **COLUMNS)
    expect_counts(page, HOTEL)
    expect(page.locator("aside .notice")).to_contain_text("A sample")
    page.get_by_role("searchbox").fill("awful wifi")
    found = sum("wifi was awful" in each["text"] for each in HOTEL)
    expect(page.locator("#section-0 .figures")).to_contain_text(f"{found} of 300 reviews match")


def test_hostile_text_stays_text(show):
    attack = "</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>\"'"
    text = f"😀\ud83d {attack} the iced tea cup"
    findings = [(phrase, None, "negative", attack) for phrase in (attack, "iced tea", "tea cup")]
    page = show([result(text, *findings, **{"__proto__": attack})], title=attack + "\ud800", by=["__proto__"])
    expect(page.locator("h1")).to_contain_text(attack)
    expect(page.locator("script")).to_have_count(2)
    page.locator(".fixes a").click()
    expect(page.locator("aside h3")).to_have_text(attack)
    assert "".join(page.locator("mark").all_text_contents()) == attack + "iced tea cup"


def test_every_shape_has_bars_with_examples_and_a_label_has_one_colour(show):
    moods = tuple(f"mood {number}" for number in range(9))
    tasks = [
        TaskConfig("figure", "tags", labels=("plain", "figure"), background="plain"),
        TaskConfig("name", "spans", labels=("idea", "mood 8")),
        TaskConfig("mood", "label", labels=moods),
        TaskConfig("stars", "value", pair=True),
        TaskConfig("class", "tags"),
    ]
    text = "Time flies in Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch today."
    found = {
        "text": text,
        "text_pair": "It is late.",
        "figure": [at(text, "flies")],
        "class": [at(text, "flies", label="V")],
    }
    found["name"] = [at(text, text.split()[3], label="mood 8")]
    results = [found | {"mood": mood, "stars": n, "meta": {"year": 2020 + n // 6}} for n, mood in enumerate(moods)]
    page = show([*results, {"text": "", "mood": None, "stars": None}], tasks, by=["year"])
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#section-0 .figures")).to_contain_text("20% of words")
    expect(page.locator("#section-3 .figures")).to_contain_text("4 mean")
    expect(page.locator("#section-3 .breakdown .value")).to_have_text(["2.5", "7"])
    colours = "all => all.map(each => each.style.background)"
    of_name, of_mood = (page.locator(f"#section-{n} .chart .part").evaluate_all(colours) for n in (1, 2))
    assert (len(set(of_mood)), of_name) == (9, of_mood[-1:])
    for number in range(len(tasks)):
        page.locator(f"#section-{number} .bar").first.click()
        expect(page.locator(f"#section-{number} li").first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_empty_input_gives_a_page_that_says_so(show):
    expect(show([], by=["shop"]).locator("main")).to_contain_text("no texts")
