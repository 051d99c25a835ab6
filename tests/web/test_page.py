"""Each view, in Chromium. Any script error, dialog or request to another server fails a test."""

import csv
import re
import shutil

import pytest

api = pytest.importorskip("playwright.sync_api")
expect = api.expect
PATIENCE = 180_000  # Milliseconds: a first run compiles kernels.
TRIANGLE = "/recommend?end_members=Li2S&end_members=GeS2&end_members=P2S5"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with api.sync_playwright() as driver:
        flags = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=chromium, args=flags)
    expect.set_options(timeout=None)


@pytest.fixture
def page(browser, client):
    url, faults = str(client.base_url), []
    page = browser.new_page(base_url=url)
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


def choose(page, content, name="samples.csv"):
    page.set_input_files("[type=file]", {"name": name, "mimeType": "text/csv", "buffer": content})


def first_result(page):
    return page.locator("#search .opener").first


def test_typing_shows_the_reading_the_results_and_their_links(page, database):
    page.goto("/")
    expect(page.get_by_text("Results appear as you type")).to_be_visible()
    page.keyboard.type("Ti2O4")
    expect(page.locator("#reading")).to_contain_text("Read as Ti2O4 Ti 33.3% O 66.7%")
    expect(page.locator("#reading sub")).to_have_text(["2", "4"])
    row = page.locator("#search tbody tr").first
    expect(row).to_contain_text(re.compile("TiO2.*0.000.*experimental"))
    entry = database.search("TiO2", 1)["id"][0]
    address = f"https://www.crystallography.net/cod/{entry}.html"
    expect(row.get_by_role("link", name="COD")).to_have_attribute("href", address)
    page.get_by_label("Which known compounds").fill("Li6PS5Cl")
    address = "https://next-gen.materialsproject.org/materials?formula=Li6PS5Cl"
    expect(row.get_by_role("link", name="Materials Project")).to_have_attribute("href", address)
    expect(row).to_contain_text("F43m (216)")


def test_an_amount_with_many_figures_is_shown_with_four(page):
    page.goto("/search?q=Fe52.99318566312897Al47.00681433687102")
    expect(page.locator("#reading sub")).to_have_text(["52.99", "47.01"])


def test_a_fault_is_marked_where_it_is(page):
    page.goto("/search?q=Ca(OH2")
    expect(page.locator("#reading")).to_have_text("Ca(OH2 The bracket ( is never closed.")
    expect(page.locator("#reading mark")).to_have_text("(")
    expect(page.locator("#q")).to_have_attribute("aria-invalid", "true")


def test_filters_narrow_the_results_or_say_what_is_wrong(page):
    page.goto("/search?q=NaCl")
    page.get_by_label("Must hold", exact=True).fill("K")
    expect(first_result(page)).not_to_have_text("NaCl")
    expect(page.locator("#search .opener", has_not_text="K")).to_have_count(0)
    page.get_by_label("Must not hold").fill("K")
    expect(page.get_by_text("No compound passes these filters.")).to_be_visible()
    page.get_by_label("Must not hold").fill("k")
    expect(page.locator("#search .problem")).to_contain_text("Did you mean K?")


def test_the_keyboard_opens_a_plan_and_its_address_opens_it_again(page):
    page.goto("/search?q=RbCl")
    expect(first_result(page)).to_have_text("KCl")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/search?q=RbCl&open=KCl")
    page.reload()
    cells = page.locator(".plan tbody tr").first.locator("td")
    expect(cells).to_have_text(["Rb → K", "50%", "1", "0.500"])
    expect(page.locator(".plan img")).to_have_js_property("complete", True)
    assert page.locator(".plan img").evaluate("image => image.naturalWidth") > 0


def test_back_steps_through_queries_and_views_not_keystrokes(page):
    page.goto("/search")
    for formula in ("NaCl", "KCl"):
        page.locator("#q").select_text()
        page.keyboard.type(formula)
        page.keyboard.press("Enter")
    page.get_by_role("link", name="Match").click()
    expect(page.get_by_text("Drop a spreadsheet")).to_be_visible()
    for formula in ("KCl", "NaCl"):
        page.go_back()
        expect(page.locator("#q")).to_have_value(formula)
        expect(first_result(page)).to_have_text(formula)
    page.go_back()
    expect(page.get_by_text("Results appear as you type")).to_be_visible()


def test_a_late_answer_never_replaces_a_newer_one(page):
    held = []
    page.route("**/api/search?q=NaCl", lambda route: held.append(route))
    # As if the answer had already arrived when its request was dropped.
    page.add_init_script("const real = fetch; fetch = (url) => real(url);")
    page.goto("/search?q=NaCl")
    expect(page.locator("#search .loading")).to_contain_text("Searching")
    page.locator("#q").fill("KCl")
    expect(first_result(page)).to_have_text("KCl")
    with page.expect_request_finished():
        held[0].continue_()
    page.wait_for_timeout(200)
    assert first_result(page).text_content() == "KCl"


def test_a_lost_server_is_said_and_can_be_tried_again(page):
    page.route("**/api/search*", lambda route: route.abort(), times=1)
    page.goto("/search?q=NaCl")
    expect(page.locator("#search .problem")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect(first_result(page)).to_have_text("NaCl")


def test_markup_in_a_query_or_the_database_stays_text(page):
    markup = '<img src=x onerror="alert(1)">'
    page.goto("/search?q=AuHg")
    expect(page.locator("#search tbody tr").first).to_contain_text(markup)
    page.locator("#q").fill(markup)
    expect(page.locator("#reading .fault")).to_be_visible()
    assert page.locator("main img").count() == 0


def test_match_follows_the_threshold_and_downloads_what_it_shows(page, samples):
    page.goto("/match")
    choose(page, samples, "<i>mine.csv")
    counts = page.locator(".kinds strong")
    expect(counts).to_have_text(["1"] * 5)
    expect(page.locator("[name=column] :checked")).to_have_text("formula (found)")
    expect(page.locator(".file strong")).to_have_text("<i>mine.csv")
    expect(page.locator("#match .own").nth(2)).to_have_text("<b>1</b>")

    page.locator("#slider").fill("0.5")
    expect(counts).to_have_text(["1"] * 5)  # RbCl is exactly 0.5 from KCl.
    page.locator("#slider").press("ArrowLeft")
    expect(counts).to_have_text(["1", "1", "0", "2", "1"])
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download CSV").click()
    with saved.value.path().open(encoding="utf-8") as file:
        kinds = [row["match_kind"] for row in csv.DictReader(file)]
    assert kinds == ["exact", "same elements", "none", "none", "unreadable"]

    page.get_by_role("button", name="unreadable").click()
    expect(page.locator("#match tbody tr")).to_have_text([re.compile("^75Li2-xO.*x has no value")])
    expect(page).to_have_url("/match?max_distance=0.45&only=unreadable")


def test_a_dropped_table_with_two_formula_columns_asks_which(page):
    page.goto("/match")
    expect(page.get_by_text("Drop a spreadsheet")).to_be_visible()
    transfer = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "two.csv"));
            return transfer;
        }""",
        "before,after\n" + "NaCl,TiO2\n" * 60,
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})
    expect(page.locator("#match .problem")).to_contain_text("more than one place")
    page.locator("[name=column]").select_option("after")
    expect(page.locator("#match tbody tr").first).to_contain_text("TiO2TiO2")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#match tbody tr")).to_have_count(10)
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#match table")).to_be_hidden()


def test_the_triangle_and_the_table_pick_each_other_out(page):
    page.goto("/recommend")
    page.get_by_label("First").click()
    for member, key in (("Li2S", "Tab"), ("GeS2", "Tab"), ("P2S5", "Enter")):
        page.keyboard.type(member)
        page.keyboard.press(key)
    rows, marks = page.locator("#recommend tbody tr"), page.locator(".mark")
    expect(rows).to_have_count(20)
    expect(marks).to_have_count(20)
    rows.nth(2).locator(".opener").focus()
    third = rows.nth(2).locator(".opener").text_content()
    expect(page.locator(".mark.lit .label")).to_have_text(third)
    best = rows.first.locator(".opener").text_content()
    rows.nth(2).locator(".opener").blur()
    marks.last.click()
    expect(rows.first.get_by_text("Nearest known")).to_be_visible()
    expect(page).to_have_url(f"{TRIANGLE}&open={best}")
    expect(page.locator(".analogues").first).to_contain_text("→")

    page.reload()
    expect(page.locator(".mark.picked .label")).to_have_text(best)
    with page.expect_download() as saved:
        page.locator("#recommend").get_by_role("button", name="Download CSV").click()
    assert saved.value.suggested_filename == "Li2S-GeS2-P2S5.csv"
    assert saved.value.path().read_text(encoding="utf-8").split("\n")[1].startswith(f"1,{best},")


def test_slow_work_shows_its_progress_and_then_its_refusal(page):
    held = []
    page.route("**/api/recommend*", lambda route: held.append(route))
    doing = {"recommend": {"stage": "Training", "done": 2, "total": 5, "requests": 1}}
    page.route("**/api/progress*", lambda route: route.fulfill(json=doing))
    page.goto("/recommend?elements=Li")
    expect(page.get_by_label("Chemical system")).to_have_value("Li")
    expect(page.locator("#recommend .loading")).to_contain_text("Training, 2 of 5")
    held[0].continue_()
    expect(page.locator("#recommend .state")).to_have_text("Give 2 to 6 different elements.")


def test_the_map_shows_the_current_query_and_the_samples(page, samples):
    page.goto("/search?q=CsBr")
    expect(first_result(page)).to_have_text("KCl")
    page.get_by_role("link", name="Map", exact=True).click()
    expect(page.locator("#marked")).to_contain_text("CsBr is closest to KCl")
    labels = page.frame_locator("iframe").locator("#labels")
    expect(labels).to_contain_text("CsBr")
    choose(page, samples)
    expect(page.locator("#placed")).to_contain_text("4 samples placed.1 row could not be read")
    expect(labels).to_contain_text("UFe2")
    page.get_by_label("Mark a formula").fill("Ti02")
    page.keyboard.press("Enter")
    expect(page.locator("#map .problem")).to_contain_text("Did you mean TiO2?")
    expect(labels).not_to_contain_text("CsBr")
    page.go_back()
    expect(labels).to_contain_text("CsBr")


def test_a_map_that_loads_behind_another_view_is_drawn_on_return(page):
    held = []
    page.route("**/map/page", lambda route: held.append(route), times=1)
    page.goto("/map?q=CsBr", wait_until="commit")
    expect(page.locator(".star")).to_be_visible()
    page.get_by_role("link", name="Match").click()
    held[0].continue_()
    frame = page.frame_locator("iframe")
    expect(frame.locator("#color option").first).to_be_attached()
    page.go_back()
    expect(frame.locator("#labels").get_by_text("CsBr")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("address", "awaited"),
    [
        ("/search?q=Li1.3Al0.3Ti1.7(PO4)3&k=3&include=Na&open=NaTi2(PO4)3", "#search table"),
        ("/match", "#match table"),
        (TRIANGLE, "#recommend table"),
        ("/map?q=NaCl", ".star"),
    ],
    ids=["search", "match", "recommend", "map"],
)
def test_each_view_fits_a_phone(page, samples, address, awaited):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(address)
    if address == "/match":
        expect(page.get_by_text("Drop a spreadsheet")).to_be_visible()
        choose(page, samples)
    expect(page.locator(awaited).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
