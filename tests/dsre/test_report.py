"""The report, in a real browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import dsre
from tests import made

MARKUP = "</script><img src=x onerror=\"document.title='run'\">"
LABEL = "<a href='x'>knows</a>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser, db, **options):
    """The page, and its errors and requests."""
    dsre.weigh(db, **options)
    dsre.report(db, "report.html")
    page, trouble = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))
    page.goto(Path("report.html").resolve().as_uri())
    page.wait_for_selector(".chart svg")
    return page, trouble


def test_charts_are_drawn_and_their_sql_runs(browser, sample_db):
    page, trouble = opened(browser, sample_db)
    charts = page.locator(".chart").all()
    assert len(charts) == 5
    assert all(chart.locator(".point").count() for chart in charts)
    queries = page.locator("details pre").all_text_contents()
    assert len(queries) >= 6
    assert all(len(dsre.sql(sample_db, query)) for query in queries)
    assert not trouble

    shown = page.locator("#sentences tbody tr:visible")
    everything = shown.count()
    page.select_option("#relation", "per:spouse")
    page.select_option("#kind", "best")
    assert 0 < shown.count() <= 10 < everything
    assert all("per:spouse" in text for text in shown.all_text_contents())
    name = shown.first.locator("mark.subj").inner_text()
    page.fill("#search", name.upper())
    assert {name.lower() in text.lower() for text in shown.all_text_contents()} == {True}
    page.fill("#search", "no such words")
    assert page.inner_text("#shown") == f"0 of {everything}"


def test_corpus_text_and_labels_stay_text(browser):
    row = made.tacred(
        LABEL, token=["Ada", "😀", MARKUP, "{{ 1 }}", "in", "London", "."], obj_start=1
    )
    dsre.import_("a.duckdb", made.write_lines("a.jsonl", [row]), schema="wikidata")
    page, trouble = opened(browser, "a.duckdb")
    assert page.title() == "Label noise in a.duckdb"
    assert page.inner_text("#sentences td.text") == " ".join(row["token"])
    assert page.inner_text("td mark.subj.obj") == "😀"
    assert LABEL in page.locator(".ytick").all_text_contents()
    assert page.locator("img, .chart a").count() == 0
    assert not trouble


def test_the_weights_chart_reaches_finecls_largest_weight(browser, sample_db):
    page, _ = opened(browser, sample_db, method="finecl")
    assert page.locator(".chart").last.evaluate("chart => Math.max(...chart.data[0].x)") > 2.6


def test_only_an_earlier_report_is_replaced(run, refusal, sample_db):
    assert "dsre weigh" in refusal("report", sample_db, "-o", "page.html")
    run("weigh", sample_db)
    Path("mine.html").write_text("mine")
    assert "--overwrite" in refusal("report", sample_db, "-o", "mine.html")
    assert Path("mine.html").read_text() == "mine"
    assert "database" in refusal("report", sample_db, "-o", sample_db, "--overwrite")
    run("report", sample_db, "-o", "mine.html", "--overwrite")
    assert "Wrote mine.html" in run("report", sample_db, "-o", "mine.html").stdout
