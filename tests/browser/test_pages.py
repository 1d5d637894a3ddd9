"""The HTML pages in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from dynacheck.reference.server import Service
from dynacheck.reports.comparison import compare
from dynacheck.reports.folder import write_report
from dynacheck.reports.matrix import write_comparison
from support import fault, hostile_report, run

DUPLICATE = "2012-08-10/write.duplicate-key/two-puts-accepted"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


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
    return folder


@pytest.fixture
def visit(browser, pages):
    """Opens a page offline, and fails the test if it logs an error, opens a dialog or asks for anything else."""
    incidents = []

    def visit(name, fragment="", **options):
        page, url = browser.new_page(offline=True, **options), Path(pages / name).as_uri()
        page.on("request", lambda request: request.url.startswith(url) or incidents.append(request.url))
        page.on("console", lambda message: incidents.append(message.text))
        page.on("pageerror", lambda error: incidents.append(error))
        page.on("dialog", lambda dialog: (incidents.append(dialog.message), dialog.dismiss()))
        page.goto(url + fragment)
        return page

    yield visit
    assert incidents == []


def test_findings_can_be_filtered(visit):
    page = visit("report.html")
    expect(page.locator("h1")).to_have_text("faulty ✗ deviates")
    expect(page.locator("[data-severity]:visible")).to_have_count(4)
    page.get_by_label("severity").select_option("behaviour")
    page.get_by_label("Filter findings").fill("two-puts")
    expect(page.locator("[data-severity]:visible")).to_have_id(DUPLICATE)
    expect(page.locator("output")).to_have_text("1 of 4")


def test_a_link_opens_its_finding_whose_command_can_be_copied(visit):
    page = visit("report.html", f"#{DUPLICATE}", permissions=["clipboard-read", "clipboard-write"])
    finding = page.locator("details[open]")
    expect(finding).to_have_id(DUPLICATE)
    expect(finding.locator(".minus").first).to_contain_text("- ")
    finding.get_by_role("button").first.click()
    expect(finding.get_by_role("button").first).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").startswith("dynacheck replay reference ")


def test_a_row_of_the_matrix_opens_by_keyboard_to_every_answer(visit):
    page = visit("comparison.html")
    page.get_by_label("failing").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("details[open] .answers dt")).to_have_text(
        ["The model", "faulty ✗ differs", "reference ✓ agrees"]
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
