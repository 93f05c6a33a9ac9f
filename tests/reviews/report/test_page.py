"""The page as a reader uses it, in Chromium."""

import csv
import re
import shutil
from dataclasses import replace
from itertools import pairwise

import pytest
from made_reports import (
    COLUMNS,
    GROUPS,
    GYM,
    RUDE,
    WIFI,
    hotel_reviews,
    monthly_reviews,
    report_of,
    review,
)

from gbm_mtl_reviews.intake import ColumnOptions
from gbm_mtl_reviews.intake.columns import read_columns
from gbm_mtl_reviews.report import build_report, write_report
from gbm_mtl_reviews.report import page as page_module
from gbm_mtl_reviews.report.page_data import finding_data, page_data
from gbm_mtl_reviews.reviews import Label, LeftOut, Note, Reason, Review
from modeling_gbm_mtl import TaskConfig
from modeling_gbm_mtl.model.annotations import Field, Mark
from modeling_gbm_mtl.runtime.topics import read_topics

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = [pytest.mark.slow, pytest.mark.skipif(shutil.which("chromium") is None, reason="chromium is not on PATH")]

HOTEL = hotel_reviews(300)
PHONE = {"width": 360, "height": 700}
# For each link that is a count or a share: its words, and the first figures of the panel that it opens.
FOLLOW_NUMBERS = """() => [...document.querySelectorAll("main a")].flatMap((link) => {
  const words = link.innerText.trim();
  if (!/^\\d|\\(\\d+\\)$/.test(words)) return [];
  link.click();
  return [[words, document.querySelector(".panel .headline").innerText]];
})"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture(scope="module")
def hotel():
    return report_of(HOTEL, **COLUMNS)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Any console message, script error, dialog or further request fails the test."""
    output, faults = tmp_path / "report.html", []
    page = browser.new_page(offline=True, viewport={"width": 1280, "height": 720})
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url.startswith(output.as_uri()) or faults.append(request))

    def run(report, view=""):
        write_report(report, output)
        page.goto(output.as_uri() + view)
        return page

    yield run
    page.close()
    assert faults == []


def saying(words, reviews=HOTEL):
    return sum(words in each.text for each in reviews)


def problem(page, name):
    return page.locator(".problem").filter(has=page.get_by_role("link", name=name))


def saved(page, button, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, PHONE])
def test_the_first_screen_says_what_goes_wrong_and_what_people_ask_for(show, hotel, size):
    page = show(hotel)
    page.set_viewport_size(size)
    for name in (WIFI, GYM):
        expect(page.get_by_role("link", name=name).first).to_be_in_viewport()
    expect(problem(page, WIFI).locator(".count b")).to_have_text(str(saying(WIFI)))
    expect(problem(page, WIFI).locator("q")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


@pytest.mark.parametrize(
    ("focus", "view"),
    [
        (None, ""),
        (None, "#q=again&from=2025-03-01&by.branch=North"),
        (("branch", "South"), ""),
        (("branch", "South"), "#who=rest"),
        (("ours", "yes"), ""),
    ],
)
def test_every_number_is_what_its_click_shows(show, focus, view):
    reviews = [replace(each, cells=each.cells | {"ours": "yes" if each.row % 4 else "no"}) for each in HOTEL]
    page = show(report_of(reviews, **COLUMNS, focus=focus), view)
    page.get_by_text("The figures of each month").click()
    expect(page.locator("#time tbody tr")).to_have_count(12)
    followed = page.evaluate(FOLLOW_NUMBERS)
    assert len(followed) > 25
    for words, figures in followed:
        total = figures.splitlines()[0]
        first, *others = re.findall(r"[\d.]+%?", words)
        if "," in words or not (others or first.endswith("%") or total.startswith(f"{first} ")):  # Of statements.
            assert f"\n{first} statement" in figures, words
        else:
            assert set(re.findall(r"[\d.]+%?", total)) >= {first, *others}, words


def test_counts_follow_the_filters_estimates_step_aside_and_back_undoes_them(show, hotel):
    page = show(hotel)
    expect(problem(page, WIFI)).to_contain_text("Rising")
    page.get_by_label("Branch").select_option("South")
    page.get_by_role("combobox", name="To").select_option(label="31 Jul 2025")
    south = [each for each in HOTEL if each.cells["branch"] == "South" and each.cells["day"] <= "2025-07-31"]
    rest = [each for each in HOTEL if each.cells["branch"] != "South" and each.cells["day"] <= "2025-07-31"]
    for _ in ("as chosen", "from its link"):
        expect(problem(page, RUDE).locator(".count b")).to_have_text(str(saying(RUDE, south)))
        expect(problem(page, RUDE).locator("[data-heading='The rest']")).to_have_text(
            f"{saying(RUDE, rest) / len(rest):.0%}"
        )
        expect(page.locator(".overview")).not_to_contain_text(re.compile("Rising|Steady|points"))
        page.reload()
    page.go_back()
    page.go_back()
    expect(problem(page, RUDE).locator(".count b")).to_have_text(str(saying(RUDE)))


def test_a_link_that_cannot_be_followed_says_so(show, hotel):
    page = show(hotel, "#by.branch=West&from=2025-09-01&to=2025-03-31&problem=Ghosts&colour=red")
    expect(page.locator(".notice")).to_contain_text(["colour", "ended before it began", "West", "Ghosts"])


def test_search_reads_all_the_text_in_every_form_and_marks_it(show):
    texts = [
        "I was refunded. Why cancel?",
        "No refunds, and the café wasn’t open.",
        "Open the car door &amp; go.",
        "They cared.",
        "Stopping fees. 房间很脏",
    ]
    page = show(report_of([review(number, opening=text) for number, text in enumerate(texts)]))
    found = {
        "refund": ["refunded", "refunds"],
        "REFUNDING cafe": ["refunds", "café"],
        '"wasn\'t open"': ["wasn’t open"],
        "“open wasn't”": [],
        "cancelled": ["cancel"],
        "cars": ["car"],
        "caring": ["cared"],
        "stop fee": ["Stopping", "fees"],
        "房间": ["房间"],
        "amp": [],
        "(": [],
    }
    for query, marks in found.items():
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#matches mark")).to_have_text(marks)
    page.get_by_role("searchbox").fill("door")
    expect(page.locator("#matches")).to_contain_text("1 review matchesOpen the car door & go.")


def test_a_review_shows_its_row_fields_cells_and_key_but_no_email_address(show):
    one = review(
        5, f"{WIFI} &amp; 😀 stays down", opening="😀 Title\n\nBody.", id="A-17", via={"from": "Ann <ann@example.com>"}
    )
    page = show(report_of([replace(one, fields=[Field("title", 0, 7), Field("body", 9, len(one.text))])]), "#q=title")
    page.locator("#problems h3 a").click()
    page.get_by_role("dialog").get_by_text("Row 7").click()
    whole = page.locator(".panel .whole")
    expect(whole.locator(".text .said")).to_have_text(f"{WIFI} & 😀 stays down")
    expect(whole.locator(".field")).to_have_text(["title", "body"])
    expect(whole.locator(".key")).to_have_text("Complaint")
    expect(whole.locator("dd")).to_have_text(["A-17", "Ann <[email address]>"])
    expect(page.locator("[name=q]")).to_have_value("title")
    assert "ann@" not in page.content()


def test_the_keyboard_reaches_a_sentence_soon_and_keeps_its_place(show, hotel):
    page = show(hotel)
    page.get_by_role("searchbox").fill("stay")
    for keys in (["Shift+Tab"] * 2, ["Enter"] * 2, ["Tab"] * 5):
        for key in keys:
            page.keyboard.press(key)
    expect(page.locator(".panel .review summary").first).to_be_focused()
    more = page.get_by_role("dialog").get_by_role("button", name="Show more")
    more.press("Enter")
    expect(page.locator(".panel .review").nth(20)).to_be_focused()
    expect(page.locator(".panel .review").nth(20)).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator("#problems h3 a").first).to_be_focused()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_time_is_drawn_to_scale_and_a_spike_leads_to_its_reviews(show):
    page = show(report_of(monthly_reviews(WIFI, [3, 3, None, 0, 3, 3, 3, 3, 3, 3, 3, 14]), date="day"))
    page.set_viewport_size(PHONE)
    expect(problem(page, WIFI)).to_contain_text("Spike")
    periods = page.locator("#time .period")
    heights = periods.evaluate_all("all => all.map(each => each.firstChild?.getBoundingClientRect().height)")
    assert heights[-1] / heights[0] == pytest.approx(14 / 3, rel=0.02)
    assert (heights[2], heights[3]) == (None, 1)
    periods.nth(2).click()
    expect(page.locator("#time .readout")).to_have_text("Mar 2025: no reviews")
    assert "#" not in page.url
    boxes = [tick.bounding_box() for tick in page.locator("#time .ticks span:visible").all()]
    assert all(one["x"] + one["width"] < following["x"] for one, following in pairwise(boxes))

    page.locator("#changes h3 a").click()
    expect(page.locator(".panel .total")).to_have_text("14 of 25 reviews (56%)")
    page.locator(".panel .review").last.scroll_into_view_if_needed()
    expect(page.get_by_role("button", name="Close")).to_be_in_viewport()


def test_saved_files_name_their_filter_and_hold_no_formula(show, tmp_path):
    reviews = [*HOTEL, review(300, "=cmd()", branch="South")]
    page = show(report_of(reviews, **COLUMNS), "#by.branch=South")
    counts, findings = (rows_of(saved(page, f"Save {name}", tmp_path)) for name in ("counts", "findings"))
    assert {row["filter"] for row in counts + findings} == {"branch: South"}
    assert (counts[0]["name"], counts[0]["reviews"]) == (RUDE, str(saying(RUDE, HOTEL[1::3])))
    assert "cost" not in counts[0]
    assert findings[-1]["text"] == "'=cmd()"
    assert "wifi" in read_topics(saved(page, "Save topics", tmp_path))


def test_on_paper_nothing_is_cut_the_filter_leads_and_an_open_panel_follows(show):
    reviews = [replace(each, cells=each.cells | {"branch": f"Branch number {each.row % 21}"}) for each in HOTEL]
    page = show(report_of(reviews, **COLUMNS), "#from=2025-02-01&topic=wifi")
    page.set_viewport_size({"width": 690, "height": 1000})
    page.emulate_media(media="print")
    expect(page.locator(".filtered")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 690
    sheet, panel = (page.locator(name).bounding_box() for name in ("main", ".panel"))
    assert panel["y"] >= sheet["y"] + sheet["height"]
    expect(page.locator("#groups tbody tr:visible")).to_have_count(21)


def test_every_left_out_row_is_listed_and_an_omission_leads_the_page(show):
    left_out = [LeftOut(review(n), Reason.REPEATED, ("hotel.csv", 3)) for n in range(10, 260)]
    page = show(report_of(HOTEL[:10], left_out=left_out, notes=[Note("A sheet was not read.", is_omission=True)]))
    expect(page.get_by_text("A sheet was not read.")).to_be_in_viewport()
    page.get_by_text("The 250 rows that were left out").click()
    for _ in range(3):
        page.locator("#about").get_by_role("button", name="Show more").click()
    expect(page.locator("#about tbody tr").last).to_have_text("Row 261Repeats row 3Stay 259.")


def test_a_page_packed_in_blocks_shows_the_same(show, hotel, monkeypatch):
    monkeypatch.setattr(page_module, "_PACKED_FROM", 0)
    monkeypatch.setattr(page_module, "_REVIEWS_IN_A_BLOCK", 70)
    page = show(hotel, "#q=299")
    expect(page.locator("#matches .review")).to_have_text([re.compile(r"^Stay 299\..*Row 301")])


def test_hostile_text_stays_text(show):
    attack = "</script><script>alert(1)</script><!--<img src=x onerror=alert(2)>\"'"
    groups = {attack: (Label.COMPLAINT, attack)}
    one = review(0, attack, opening="😀\ud83d", groups=groups, **{"__proto__": attack})
    page = show(report_of([one], groups=groups, title=attack + "\ud800", by=["__proto__"]))
    expect(page.locator("h1")).to_contain_text(attack)
    page.locator("#problems h3 a").click()
    page.get_by_text("Row 2").click()
    expect(page.locator(".panel h2, .panel .statement, .panel .text .said, .panel dd")).to_have_text([attack] * 4)
    expect(page.locator("img")).to_have_count(0)


def test_a_model_without_opinions_has_a_page(show):
    task = TaskConfig("mood", "label", labels=("calm", "cross"))
    reviews = [Review("t.txt", 1, "Time flies, they say.", marks={"mood": [Mark("calm")]})]
    page = show(build_report(reviews, None, read_columns(reviews), other_tasks=[task]), "#q=fly")
    expect(page.locator("#tasks tbody")).to_contain_text("calm1Time flies, they say.")
    expect(page.locator("#matches mark")).to_have_text("flies")


@pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, PHONE])
def test_marked_words_have_rates_a_concordance_and_their_texts(show, size):
    tasks = [TaskConfig("metaphor", "tags", background="literal"), TaskConfig("animal", "spans")]
    attack = "<img src=x onerror=alert(1)>"
    texts = {
        "a.txt": ("news", "😀 Time flies, and hope fades.", [(7, 12), (23, 28)], []),
        "b.txt": ("news", "Bad news flies.", [(9, 14)], []),
        attack: (attack, f"Two flies {attack}", [], [(4, 9)]),
    }
    reviews = [
        Review(
            name,
            1,
            text,
            cells={"genre": genre},
            marks={t.name: [Mark(t.name, s) for s in own] for t, own in zip(tasks, spans, strict=True)},
        )
        for name, (genre, text, *spans) in texts.items()
    ]
    page = show(build_report(reviews, None, read_columns(reviews, ColumnOptions(by=["genre"])), other_tasks=tasks))
    page.set_viewport_size(size)
    expect(page.locator("#rates tbody tr b")).to_have_text(["375.0", "0.0"])
    expect(page.locator(".line .before")).to_have_text(["😀 Time", "Bad news", "Two"])
    page.get_by_label("Sort lines by").select_option("Word before")
    expect(page.locator(".line .before")).to_have_text(["Bad news", "😀 Time", "Two"])
    assert "review" not in page.inner_text("body").lower()
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]

    page.get_by_label("not marked").get_by_role("button").click()
    expect(page.locator("dialog :is(h2, .text, .here)")).to_have_text([attack, f"Two flies {attack}", "flies"])
    page.keyboard.press("Escape")
    page.get_by_role("button", name="a.txt", exact=True).click()
    expect(page.locator("dialog mark")).to_have_text(["flies", "fades"])
    page.locator("dialog mark").last.click()
    expect(page.locator(".line mark")).to_have_text(["fades"])
    page.get_by_placeholder("Find a word").fill("FLI")
    page.get_by_label("Texts", exact=True).and_(page.locator("select")).select_option("genre: news")
    expect(page.locator(".words tbody :is(th, td)")).to_have_text(["flies", "2", "2"])
    page.get_by_label("Task").select_option("animal")
    expect(page.locator(".line:has(mark) .before")).to_have_text(["Two"])
    expect(page.locator("img")).to_have_count(0)


def test_another_program_adds_controls_and_updates_the_data_in_place(show, hotel):
    page = show(hotel)
    page.goto("about:blank")
    page.add_style_tag(content=page_module.page_style())
    page.add_script_tag(content=page_module.page_script())
    mount = """(data) => {
      const control = (name) => (each, where) =>
        reportPage.element("button", { "data-key": `${name} ${where} ${each.number ?? each.place}` }, `Edit ${name}`);
      const hooks = Object.fromEntries(["group", "topic", "statement"].map((name) => [name, control(name)]));
      window.shown = reportPage.mount(document.body, data, hooks);
    }"""
    page.evaluate(mount, page_data(hotel))
    expect(page.get_by_role("button", name="Edit topic")).to_have_count(3)
    page.get_by_role("link", name=WIFI).first.click()
    control = page.get_by_role("button", name="Edit statement").nth(15)
    control.focus()
    merged = {name: each for name, each in GROUPS.items() if name != RUDE}
    page.evaluate("(changes) => shown.update(changes)", finding_data(report_of(HOTEL, groups=merged, **COLUMNS)))
    expect(control).to_be_focused()
    expect(control).to_be_in_viewport()
    expect(page.locator(".problem")).to_have_count(3)
