"""Drives the page in headless Chromium."""

import csv
import io
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import elemap as em

api = pytest.importorskip("playwright.sync_api")
PATIENCE = 60_000  # Milliseconds: WebGL in software is slow on a busy machine.
MARKUP = "</script><img src=x onerror=alert(1)>"
FRAME = pd.DataFrame(
    {
        "formula": ["CsF", "Cs3F2", "Fe2O3", "Fe3O4", "Ca(OH)2", "NiAl"],
        f"note {MARKUP}": ["=1+1", 'a "b", c', MARKUP, "-0.5", "µ 锂", "-E2"],
        "kind": ["salt", "salt", "oxide", "oxide", "oxide", "alloy"],
        "T": [1, 2, 3, 4, 5, None],
    }
)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    api.expect.set_options(timeout=PATIENCE)
    with api.sync_playwright() as driver:
        flags = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=chromium, args=flags)
    api.expect.set_options(timeout=None)


@pytest.fixture(scope="module")
def chart():
    return em.Map().fit(FRAME)


@pytest.fixture(scope="module")
def opened(browser, chart, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "map.html"
    em.plots.save_page(chart, path, color="kind", mark=["MgO", "CaO"])
    page = browser.new_page(viewport={"width": 1000, "height": 600}, offline=True)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
    page.goto(path.as_uri())
    page.wait_for_selector("#message", state="hidden")
    return page, faults


@pytest.fixture
def page(opened):
    page, faults = opened
    page.fill("#search", "")
    page.press("#search", "Enter")
    page.click("#reset")
    page.select_option("#color", label="kind")
    yield page
    assert not faults


def visit(page, query):
    """Bring the best match to the middle of the map, and return that place."""
    page.fill("#search", query)
    page.press("#search", "Enter")
    box = page.locator("#map").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def picture(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return imread(io.BytesIO(page.screenshot()))[:, :, :3]


def color_at(page, x, y):
    return picture(page)[int(y), int(x)]


def salts_at(page):
    """Return where the points of the second colour are drawn, from the middle of the map."""
    pixels = picture(page)[:, int(page.locator("#map").bounding_box()["x"]) :]
    down, across = np.nonzero(abs(pixels - to_rgb("#E69F00")).max(axis=2) < 0.15)
    height, width, _ = pixels.shape
    return np.array([across.min() + across.max() - width, down.min() + down.max() - height]) / 2


def label_boxes(page, *texts):
    """Measure in one step, as the labels are made anew whenever the map comes to rest."""
    script = """texts => {
      const labels = [...document.querySelectorAll("#labels span")];
      const found = texts.map((text) => labels.find((label) => label.textContent === text));
      return found.every(Boolean) && found.map((label) => label.getBoundingClientRect().toJSON());
    }"""
    return page.wait_for_function(script, arg=texts).json_value()


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    with download.value.path().open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("O4Fe3", ["Fe3O4", "Fe2O3"]),
        ("Fe₂O₃", ["Fe2O3", "Fe3O4"]),
        ("CaO2H2", ["Ca(OH)2"]),
        ("F, Cs", ["CsF", "Cs3F2"]),
        ("ALLOY", ["NiAl"]),
        ("((", []),
    ],
)
def test_search_finds_formulas_however_written_elements_and_text(page, query, expected):
    visit(page, query)
    api.expect(page.locator("#found li")).to_have_text(expected)


def test_hovering_shows_the_row_as_text(page):
    x, y = visit(page, "Fe2O3")
    picture(page)
    page.mouse.move(x, y, steps=2)
    api.expect(page.locator("#tip sub")).to_have_text(["2", "3"])
    api.expect(page.locator("#tip dl")).to_contain_text(f"note {MARKUP}{MARKUP}")
    assert page.locator("img").count() == 0


def test_the_menu_recolours_the_points(page):
    middle = visit(page, "CsF")
    assert np.allclose(color_at(page, *middle), to_rgb("#E69F00"), atol=0.15)  # The second kind.
    page.select_option("#color", label="T")
    api.expect(page.locator(".ticks span")).to_have_text(["1", "3", "5"])
    assert np.allclose(color_at(page, *middle), to_rgb("#440154"), atol=0.15)  # Viridis at 0.


def test_the_mouse_the_buttons_and_the_keys_pan_and_zoom(page):
    start = salts_at(page)
    page.mouse.move(340, 500)
    page.mouse.down()
    page.mouse.move(340, 560, steps=3)
    page.mouse.up()
    assert salts_at(page) == pytest.approx(start + np.array([0, 60]), abs=15)
    page.click("#reset")
    page.click("#out")
    assert salts_at(page) == pytest.approx(start / 1.6, abs=15)
    page.press("#map", "+")
    page.press("#map", "ArrowUp")
    assert salts_at(page) == pytest.approx(start + np.array([0, 60]), abs=15)
    page.mouse.move(652, 300)
    page.mouse.wheel(0, 300)
    assert abs(salts_at(page)[0]) < 0.9 * abs(start[0])


def test_marks_are_joined_by_their_true_distance(page):
    visit(page, "MgO")
    api.expect(page.locator("#labels .distance")).to_have_text(f"{em.distance('MgO', 'CaO'):g}")


def test_a_window_wider_than_the_screen_shows_the_whole_map(browser, chart):
    sizes = {"viewport": {"width": 1000, "height": 600}, "screen": {"width": 300, "height": 200}}
    page = browser.new_page(**sizes)
    page.set_content(em.plots.map_page(chart, color="kind"))
    page.wait_for_selector("#message", state="hidden")
    assert abs(salts_at(page)[0]) > 150


def test_a_lasso_downloads_its_rows_with_no_spreadsheet_formula(page, chart):
    x, y = visit(page, "CsF")
    page.click("#clear")
    page.click("#lasso")
    page.mouse.move(x - 25, y - 25)
    page.mouse.down()
    for dx, dy in ((25, -25), (25, 25), (-25, 25), (-25, -20)):
        page.wait_for_timeout(40)
        page.mouse.move(x + dx, y + dy, steps=3)
    page.wait_for_timeout(40)
    page.mouse.up()
    page.click("#lasso")
    api.expect(page.locator("#count")).to_have_text("1 selected")
    header, row = downloaded(page)
    assert header[:6] == [*FRAME, "x", "y"]
    assert row[:4] == ["CsF", "'=1+1", "salt", "1"]
    assert list(map(float, row[4:6])) == chart.coordinates[0].tolist()


def test_the_legend_selects_a_category_whose_text_comes_back_unchanged(page):
    page.click("#legend button:has-text('oxide')")
    assert [row[1] for row in downloaded(page)[1:]] == [MARKUP, "-0.5", "µ 锂"]
    page.click("#legend button:has-text('alloy')")
    assert downloaded(page)[1][1] == "'-E2"  # To a spreadsheet, minus the cell E2.


def test_a_framing_page_can_show_the_map_late_and_put_samples_on_it(browser, chart):
    page = browser.new_page(viewport={"width": 1000, "height": 600})
    page.set_content('<iframe hidden sandbox="allow-scripts" width=950 height=550></iframe>')
    x, y = chart.coordinates[-1]
    page.evaluate(
        """([html, samples]) => {
          addEventListener("message", ({ source }) => source.postMessage({ samples }, "*"));
          const frame = document.querySelector("iframe");
          frame.onload = () => setTimeout(() => (frame.hidden = false), 300);
          frame.srcdoc = html;
        }""",
        [em.plots.map_page(chart), [{"formula": "<b>mine", "x": x, "y": y}]],
    )
    page.frame_locator("iframe").get_by_text("<b>mine").wait_for()
    mine, theirs = label_boxes(page.frames[1], "<b>mine", "NiAl")
    assert abs(mine["x"] - theirs["x"]) < 80
    assert abs(mine["y"] - theirs["y"]) < 30


def test_a_table_too_large_for_a_browser_is_refused(chart, monkeypatch):
    monkeypatch.setattr("elemap.plots.map_html.MAX_CELLS", 10)
    with pytest.raises(em.InputError, match="at most 10 cells"):
        em.plots.map_page(chart)
