"""comparison.html of three real emulators, in headless Chromium."""

import pytest
from playwright.sync_api import expect
from presenting import real

from dynacheck.conformance.comparing import compare_targets
from dynacheck.reports.comparison.matrix import write_comparison

NAMES = ["moto", "ministack", "dynalite"]
SEVERITIES = ["data", "behaviour", "metadata"]

# For each visible row of the matrix, the class of each of its visible cells.
CELLS = """() => [...document.querySelectorAll(".matrix details:not([hidden]) > summary")].map(
  (row) => [...row.querySelectorAll(".cell")].filter((cell) => cell.offsetParent).map((cell) => cell.classList[2]))"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    write_comparison(compare_targets({name: real(name) for name in NAMES}), folder)
    return (folder / "comparison.html").as_uri()


@pytest.fixture
def page(browser, url):
    with browser.new_page(offline=True, viewport={"width": 1280, "height": 800}) as page:
        page.goto(url)
        yield page


def score(page, label):
    row = page.locator("tr:visible", has=page.locator(f"th:text-is('{label}')"))
    return [int(text) for text in row.locator("td").all_inner_texts()]


def counted(page, *classes):
    rows = page.evaluate(CELLS)
    return [sum(row[column] in classes for row in rows) for column in range(len(NAMES))]


@pytest.mark.parametrize("sdk", [False, True])
def test_the_visible_cells_add_up_to_the_scores_under_every_filter(page, sdk):
    page.get_by_label("Only what an SDK can send").set_checked(sdk)
    assert counted(page, "passed") == score(page, "passed")
    assert counted(page, "unsupported", "not-exercised") == score(page, "not judged")
    scores = {severity: score(page, f"failed: {severity}") for severity in SEVERITIES}
    for severity in ["", *SEVERITIES]:
        chosen = [severity] if severity else SEVERITIES
        expected = [sum(column) for column in zip(*(scores[one] for one in chosen), strict=True)]
        page.get_by_label("severity").select_option(severity)
        for label in ("Any result", "failed by some"):
            page.get_by_label("failing").select_option(label=label)
            assert counted(page, *chosen) == expected
        for name, failed in zip(NAMES, expected, strict=True):
            page.get_by_label("failing").select_option(label=f"failed by {name}")
            assert len(page.evaluate(CELLS)) == failed


def test_the_first_screen_says_what_an_application_would_meet_and_leads_to_the_evidence(page):
    expect(page.locator(".choice")).to_be_in_viewport(ratio=1)
    batches = page.locator(".choice tr", has=page.locator("th:text-is('Batches')"))
    expect(batches.locator("td").first).to_contain_text("defect")
    batches.get_by_role("link").first.click()
    expect(page.locator(":target")).to_be_in_viewport()


def test_targets_that_were_checked_in_other_ways_each_say_how(page, tmp_path):
    expect(page.get_by_text("Checked by dynacheck")).to_be_visible()
    reports = {"one": real("dynalite"), "other": real("ministack").model_copy(update={"seed": 7})}
    write_comparison(compare_targets(reports), tmp_path)
    page.goto((tmp_path / "comparison.html").as_uri())
    expect(page.get_by_text("other was checked")).to_contain_text("--seed 7")


def test_it_can_keep_to_sdks(page):
    row = page.locator('[id$="/get.key-null"]')
    crashes = page.locator("tr:visible", has_text="crash or hang").locator("td").last
    expect(crashes).not_to_have_text("0")
    expect(row.locator(".cell:visible")).to_contain_text(["behaviour", "behaviour", "data"])
    page.get_by_label("Only what an SDK can send").check()
    expect(crashes).to_have_text("0")
    expect(row).to_be_hidden()
