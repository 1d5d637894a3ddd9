"""The HTML pages in headless Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from presenting import raced, real

from dynacheck.conformance.comparing import compare_targets
from dynacheck.reference.server import Service
from dynacheck.reports.comparison import compare
from dynacheck.reports.comparison.matrix import write_comparison
from dynacheck.reports.folder import write_report
from support import fault, hostile_report, run

DUPLICATE = "2012-08-10/write.duplicate-key/two-puts-accepted"
PHONE = {"viewport": {"width": 390, "height": 740}}
ENTRIES = "[data-severity]:not([hidden])"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder, planted = tmp_path_factory.mktemp("pages"), fault("lenient-write.duplicate-key")
    planted.write = fault("merges-puts").write
    rules = ["write.duplicate-key", "write.put-replaces", "write.key-extra"]
    faulty, hostile = run(Service(fault=planted), rule=rules, name="faulty"), hostile_report()
    write_report(faulty, folder)
    write_report(hostile, folder / "hostile")
    write_comparison(compare({"faulty": faulty, "reference": run(rule=rules)}, {}), folder)
    write_comparison(compare({hostile.target.name: hostile, "faulty": faulty}, {}), folder / "hostile")
    write_report(raced(), folder / "race")
    write_report(faulty.model_copy(update={"problems": ["The run was interrupted."]}).concluded(), folder / "cut")

    emulators = {name: real(name) for name in ("moto", "ministack", "dynalite")}
    write_comparison(compare_targets(emulators), folder / "real")
    write_report(emulators["moto"], folder / "real")
    gated = real("ministack", known=True)
    gated.findings[0].reason, gated.findings[-1].known = "Planned for spring.", False
    write_report(gated.concluded(), folder / "baseline")
    before, after = real("dynalite"), real("dynalite")
    before.findings, after.findings = before.findings[1:], after.findings[:-1]
    write_comparison(compare({"before": before.concluded(), "after": after.concluded()}, {}), folder / "history")
    return folder


@pytest.fixture
def visit(browser, pages):
    """Opens a page offline, and fails the test if it logs an error, opens a dialog or asks for anything else."""
    incidents = []

    def visit(name, fragment="", **options):
        page, url = browser.new_page(offline=True, **options), Path(pages / name).as_uri()
        page.on("request", lambda request: request.url.startswith(pages.as_uri()) or incidents.append(request.url))
        page.on("console", lambda message: incidents.append(message.text))
        page.on("pageerror", lambda error: incidents.append(error))
        page.on("dialog", lambda dialog: (incidents.append(dialog.message), dialog.dismiss()))
        page.goto(url + fragment)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert incidents == []


def test_findings_can_be_filtered(visit):
    page = visit("report.html")
    expect(page.locator("h1")).to_have_text("faulty ✗ deviates")
    expect(page.locator("[data-severity]:visible")).to_have_count(4)
    page.get_by_label("severity").select_option("behaviour")
    page.get_by_label("Filter findings").fill("two-puts")
    expect(page.locator("[data-severity]:visible")).to_have_id(DUPLICATE)
    expect(page.locator("output")).to_have_text("1 of 4 findings")
    expect(page.locator("#findings")).to_have_text("1 of 2 defects, the worst first")
    expect(page.locator(".defect:visible > summary")).to_contain_text("1 of 3 findings in BatchWriteItem")


def test_a_link_opens_its_finding_whose_command_can_be_copied(visit):
    page = visit("report.html", f"#{DUPLICATE}", permissions=["clipboard-read", "clipboard-write"])
    finding = page.locator(".finding:target[open]")
    expect(finding).to_have_id(DUPLICATE)
    expect(finding.locator(".minus").first).to_contain_text("- ")
    finding.get_by_role("button").first.click()
    expect(finding.get_by_role("button").first).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").startswith("dynacheck replay reference ")
    expect(finding.get_by_role("button").first).to_have_text("Copy")


def test_a_second_click_on_a_link_opens_its_target_again(visit):
    page = visit("real/report.html")
    for _ in range(2):
        page.get_by_role("link", name="rules not judged").click()
        expect(page.locator("#unjudged tbody tr").first).to_be_in_viewport()
        page.locator("#unjudged > summary").click()
    expect(page.locator("#unjudged th[scope=col]")).to_have_text(["Rule", "Severity", "Requirement", "Why not"])


@pytest.mark.parametrize("fragment", ["#no-such-defect", "#100%"])
def test_an_unknown_anchor_is_named(visit, fragment):
    expect(visit("report.html", fragment).get_by_role("alert")).to_contain_text(fragment[1:])


@pytest.mark.parametrize("word", ["ExpressionAttributeNames", "UnprocessedKeys"])
def test_search_looks_in_requests_and_replies(visit, word):
    page = visit("real/report.html")
    page.get_by_role("searchbox").fill(word)
    having = page.locator(".finding", has=page.locator(".columns pre", has_text=word))
    assert 0 < having.count() <= page.locator(ENTRIES).count() < page.locator(".finding").count()
    expect(having.and_(page.locator("[hidden]"))).to_have_count(0)


@pytest.mark.parametrize("options", [{"viewport": {"width": 1280, "height": 400}}, PHONE], ids=["desktop", "phone"])
def test_the_names_of_the_scores_columns_stay_in_view(visit, options):
    page = visit("real/report.html", **options)
    page.locator(".scores tbody tr").last.evaluate("row => row.scrollIntoView({block: 'end'})")
    expect(page.get_by_role("columnheader", name="metadata")).to_be_in_viewport()


def test_a_row_of_the_matrix_opens_by_keyboard_to_every_answer(visit):
    page = visit("comparison.html")
    page.get_by_role("button", name="Clear filters").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("details[open] .answers").first.locator("dt")).to_have_text(
        ["faulty ✗ differs", "reference - not sent"]
    )


@pytest.mark.parametrize("name", ["report.html", "comparison.html"])
def test_a_phone_in_dark_mode(visit, name):
    page = visit(name, f"#{DUPLICATE}", viewport={"width": 360, "height": 740}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 28)"


@pytest.mark.parametrize("name", ["report.html", "comparison.html"])
def test_a_targets_markup_is_shown_as_text(visit, name):
    page = visit(f"hostile/{name}")
    expect(page.locator("h1")).to_contain_text("<script>alert(1)</script>")
    expect(page.locator("script")).to_have_count(1)


@pytest.mark.parametrize("name", ["report.html", "comparison.html"])
def test_back_and_reload_bring_back_the_filters_with_their_list_and_clear_undoes_them(visit, pages, name):
    page = visit(f"real/{name}")
    everything = page.locator(ENTRIES).count()
    page.get_by_label("severity").select_option("data")
    page.get_by_role("searchbox").fill("index")
    few = page.locator(ENTRIES).count()
    assert 0 < few < 5
    page.goto((pages / "cut/report.html").as_uri())
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.get_by_role("searchbox")).to_have_value("index")
        expect(page.locator(ENTRIES)).to_have_count(few)
    page.get_by_role("button", name="Clear filters").click()
    expect(page.get_by_label("severity")).to_have_value("")
    expect(page.locator(ENTRIES)).to_have_count(everything)


def test_a_link_to_a_hidden_finding_shows_it_and_back_filters_again(visit):
    page = visit("baseline/report.html")
    page.get_by_label("state").select_option("new")
    expect(page.locator(ENTRIES)).to_have_count(1)
    page.evaluate("location.hash = document.querySelector('.finding[data-severity=data]').id")
    expect(page.locator(":target[open]")).to_be_in_viewport()
    expect(page.get_by_label("state")).to_have_value("")
    page.go_back()
    expect(page.locator(ENTRIES)).to_have_count(1)


def test_with_a_baseline_the_new_finding_comes_first_and_a_known_one_has_its_reason(visit):
    page = visit("baseline/report.html")
    expect(page.locator(ENTRIES).first).to_have_attribute("data-state", "new")
    page.get_by_role("searchbox").fill("spring")
    expect(page.locator(ENTRIES)).to_contain_text("Known because: Planned for spring.")


def test_search_passes_over_what_every_finding_says(visit):
    page = visit("real/report.html")
    page.get_by_role("searchbox").fill("server")
    found = page.locator(ENTRIES).evaluate_all("entries => entries.map(entry => entry.id)")
    assert found and len(found) < page.locator(".finding").count() / 2  # although every command has "moto_server"
    assert page.locator(".defect:visible").count() <= len(found)


def test_one_targets_failures_can_be_listed(visit):
    page = visit("real/comparison.html")
    page.get_by_label("failing").select_option(label="failed by dynalite")
    expect(page.locator(ENTRIES)).to_have_count(len({finding.rule for finding in real("dynalite").findings}))
    expect(page.locator(".severities")).to_contain_text("Lost, wrong or half-applied data")


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])
def test_the_sticky_header_never_hides_the_focused_row(visit, options):
    page = visit("real/comparison.html", **options)
    page.locator(".matrix summary").nth(60).focus()
    for _ in range(40):
        page.keyboard.press("Shift+Tab")
        head, row = page.locator(".head").bounding_box(), page.locator(":focus").bounding_box()
        assert row["y"] >= head["y"] + head["height"]


# A word is broken if its letters stand on two lines.
BROKEN_WORDS = """() => {
  const broken = [], range = document.createRange();
  for (const cell of document.querySelectorAll("th, td, .cell")) {
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      if (texts.currentNode.parentElement.matches(".unseen")) continue;
      for (const word of texts.currentNode.data.matchAll(/[A-Za-z]+/g)) {
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (range.getClientRects().length > 1) broken.push(word[0]);
      }
    }
  }
  return broken;
}"""


@pytest.mark.parametrize("name", ["real/report.html", "real/comparison.html", "race/report.html"])
def test_on_a_phone_no_table_breaks_a_word_or_widens_the_page(visit, name):
    page = visit(name, **PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_an_incomplete_run_says_so_first(visit):
    page = visit("cut/report.html")
    expect(page.locator("h1")).to_have_text("faulty ⚠ incomplete")
    expect(page.get_by_text("The run was interrupted.")).to_be_in_viewport()


def test_a_race_has_a_lane_for_each_client_with_its_requests_to_scale(visit):
    page = visit("race/report.html", f"#{raced().findings[0].id}")
    lanes = page.locator("details[open] .lane")
    expect(lanes).to_have_count(2)
    expect(lanes.first.locator("i")).to_have_text(["1 put v=1 → done", "3 get → v=0 <b>"])
    lane, bar = lanes.last.bounding_box(), lanes.last.locator("i").bounding_box()
    assert [(bar["x"] - lane["x"]) / lane["width"], bar["width"] / lane["width"]] == pytest.approx([1 / 8, 3 / 8], 0.02)


def test_before_and_after_links_to_what_regressed(visit):
    page = visit("history/comparison.html")
    expect(page.get_by_role("heading", name="From before to after")).to_contain_text("1 fixed, 1 regressed")
    page.locator("p:visible", has_text="Regressed").get_by_role("link").click()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator(":target dt")).to_have_text(["before - not sent", "after ✗ differs"])
