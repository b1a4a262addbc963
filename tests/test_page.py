"""The HTML page, in headless Chromium. tests/page/page_scenes.c says what is planted in each scene."""

import re
import shlex

import browser as chromium
import pytest
from harness import BUILD, TESTS, line_of, rankline, run

pytestmark = pytest.mark.skipif(not chromium.AVAILABLE, reason="needs chromium and: npm ci --prefix viewer-export/html")

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!-- \"'&amp; $(x) \u2028"
CANVAS = "#timeline canvas"
NAMES_WIDTH, FIRST_ROW, ROW_HEIGHT = 76, 94, 44


@pytest.fixture(scope="module")
def shared_browser():
    one = chromium.Browser()
    yield one
    one.close()


@pytest.fixture
def browser(shared_browser):
    """No test may cause a console message, an error, a dialog or a request."""
    yield shared_browser
    assert shared_browser("troubles") == []


def page_of(directory, *options):
    page = directory.with_suffix(".html")
    rankline("report", directory, "--format", "html", "-o", page, *options)
    return page


def scene(name, directory, *every_name):
    run([BUILD / "tests" / "page" / "page_scenes", name, directory, *every_name])
    return directory


def generated(directory, ranks, calls):
    run([BUILD / "tests" / "generate-recording", directory, "--ranks", ranks, "--calls", calls])
    return directory


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    return page_of(scene("story", tmp_path_factory.mktemp("page") / "story"))


def point(browser, share, row, down=0.2):
    """A place on a timeline with tall rows, by its share of the time in view."""
    x, y, width, _ = browser.box(CANVAS)
    return x + NAMES_WIDTH + share * (width - NAMES_WIDTH), y + FIRST_ROW + (row + down) * ROW_HEIGHT


def in_view(browser):
    """The seconds in view, from the command that the page offers."""
    words = shlex.split(browser.text("#timeline .command"))
    return tuple(float(words[words.index(option) + 1]) for option in ("--from", "--to"))


def column(browser, table, number):
    cells = f"document.querySelector('{table}').querySelectorAll('tbody td:nth-child({number})')"
    return browser("evaluate", f"[...{cells}].map((cell) => cell.textContent)")


def test_the_first_screen_tells_the_story(browser, story):
    browser.open(story)
    text = browser.text("header")
    # Of 400 ms, 41 + 0.5 + 5 + 2.5 are in messages and 34 in the barrier; 40 + 30 of those are waits.
    for expected in ("4 ranks on 2 hosts", "100 ms", "./story --steps=1", "a planted run", "compute-bound"):
        assert expected in text
    assert re.search(r"Compute\s+79\.[23]%", text) and re.search(r"Waiting in MPI\s+17\.5%", text)
    assert re.search(r"Parallel\s+79\.[23]%", text) and "story.c:" in browser.text(".findings")


def test_hovering_explains_calls_waits_and_messages(browser, story):
    browser.open(story)
    assert "Exact calls" in browser.text(".showing")
    details = browser.hover(*point(browser, 0.4, 0))
    for expected in ("MPI_Recv at story.c:20", "Took 41.0 ms", "Late sender 40.0 ms", "Waited for rank 1"):
        assert expected in details
    assert "Before MPI_Barrier at story.c:30" in browser.hover(*point(browser, 0.8, 1))
    arrow = browser.hover(*point(browser, 0.605, 1, down=-2 / ROW_HEIGHT))
    assert "Message from rank 1 to rank 0 Size 4 KiB Tag 7" in arrow


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_timeline_has_the_legends_colours(browser, story, scheme):
    browser.open(story, colorScheme=scheme)
    x, y, width, height = browser.box(CANVAS)
    canvas = f"document.querySelector('{CANVAS}')"
    browser("evaluate", f"void (pixels = {canvas}.getContext('2d').getImageData(0, 0, {width}, {height}))")
    for kind, share, row in (("waiting", 0.4, 0), ("compute", 0.4, 2), ("mpi", 0.995, 3)):
        across, down = point(browser, share, row, down=0.7)
        first = 4 * (int(down - y) * int(width) + int(across - x))
        swatch = f"getComputedStyle(document.querySelector('#timeline .swatch.{kind}')).backgroundColor"
        drawn = browser("evaluate", f"pixels.data.slice({first}, {first + 3}).join(', ')")
        assert f"rgb({drawn})" == browser("evaluate", swatch)


def test_zoom_and_pan_by_mouse_and_keyboard(browser, story):
    def shows(start, end):
        return in_view(browser) == pytest.approx((start / 1000, end / 1000), abs=0.0011)

    browser.open(story)
    x, y = point(browser, 0.4, 2)
    browser("mouse.dblclick", x, y)
    assert shows(30, 55)
    for key, start, end in (("ArrowRight", 35, 60), ("-", 22.5, 72.5), ("+", 35, 60), ("0", 0, 100)):
        browser("keyboard.press", key)
        assert shows(start, end), key
    browser("mouse.wheel", 0, -200)
    assert shows(20, 70)
    for modifier, share, start, end in ((None, 0.2, 30, 80), ("Shift", 0.6, 50, 60)):
        browser("mouse.move", x, y)
        if modifier:
            browser("keyboard.down", modifier)
        browser("mouse.down")
        browser("mouse.move", *point(browser, share, 2))
        browser("mouse.up")
        assert shows(start, end)
    browser("keyboard.up", "Shift")
    command = shlex.split(browser.text("#timeline .command"))
    rankline(*command[1:], "-o", story.with_suffix(".pftrace"))


def test_tables_sort_and_search(browser, story, tmp_path):
    browser.open(story)
    assert column(browser, "#calls table", 1) == ["MPI_Recv", "MPI_Barrier", "MPI_Send"]
    for title, order in (("Call", "Barrier Recv Send"), ("Call", "Send Recv Barrier"), ("Sent", "Send Recv Barrier")):
        browser("click", f"#calls th button:text-is('{title}')")
        assert column(browser, "#calls table", 1) == [f"MPI_{name}" for name in order.split()]
    browser("click", "#balance th button:text-is('In MPI')")
    assert column(browser, "#balance table", 1) == ["0", "3", "2", "1"]
    browser.open(page_of(generated(tmp_path / "hosts", 130, 1000)))
    browser("fill", "#balance input", " NODE2 ")
    assert sorted(column(browser, "#balance table", 1)) == ["128", "129"]


def test_the_matrix_by_rank_and_by_host(browser, story):
    def cell(row, to):
        x, y, _, _ = browser.box(".matrix canvas")
        return browser.hover(x + 62 + 80 * to + 40, y + 38 + 80 * row + 40)

    browser.open(story)
    assert cell(1, 0) == "From rank 1 to rank 0 Sent 4 KiB Messages 1"
    browser("click", "#messages button:text-is('Messages')")
    browser("click", "button:text-is('By host')")
    assert cell(1, 1) == "From node1 to node1 Sent 40 B Messages 5"


def test_a_hung_run_leads_with_where_each_rank_stopped(browser, tmp_path):
    browser.open(page_of(scene("hung", tmp_path / "hung")))
    text = browser.text("header")
    assert text.index("eadlock") < text.index("MPI_Recv at story.c:40 for") < text.index("-bound")
    assert "Never returned" in browser.hover(*point(browser, 0.8, 1))
    browser("click", "button:text-is('Last calls')")
    assert in_view(browser) == pytest.approx((0.001, 0.0127), abs=0.0002)


def test_a_pause_keeps_its_place_in_time_and_is_no_part_of_the_run(browser, tmp_path):
    browser.open(page_of(scene("paused", tmp_path / "paused")))
    # Even work would save half of the 10 ms wait, of the 50 ms that were recorded.
    assert re.search(r"5\.00 ms\s+10\.0% of the run", browser.text(".findings"))
    chart = "#balance svg[aria-label$='by time']"
    x, y, width, height = browser.box(chart)
    for slot, figures in ((10, "Parallel 100"), (45, "$"), (85, "Parallel 50")):
        details = browser.hover(x + 62 + (width - 72) * (slot + 0.5) / 100, y + height / 2)
        assert re.match(rf"From {slot}\.0 ms to {slot + 1}\.0 ms ?{figures}", details)
    line = browser("getAttribute", f"{chart} .line", "d")
    assert [piece.count("L") + 1 for piece in line.split("M")[1:]] == [20, 30]


def test_a_profile_says_how_to_get_a_timeline(browser, tmp_path):
    browser.open(page_of(scene("profile", tmp_path / "profile")))
    assert "RANKLINE_MODE=trace" in browser.text("#timeline")
    assert re.search(r"MPI\s+20\.[78]%", browser.text("header")) and "Serialization" not in browser.text("header")
    assert not re.search(r"NaN|undefined", browser.text("main"))


def test_the_flame_graph_widens_what_is_clicked(browser, tmp_path):
    browser.open(page_of(scene("serial", tmp_path / "serial")))
    whole = browser.box(".flame")[2]
    x, y, width, height = browser.box(".flame button:last-child")
    assert width == pytest.approx(whole / 4, abs=1)
    assert browser.hover(x + 9, y + 9) == "solve With what it calls 100 ms, 25.0% In itself 100 ms, 25.0%"
    browser("mouse.click", x + 9, y + 9)
    assert browser.text(".flame").splitlines()[1:] == ["main", "solve"]


def test_a_program_without_mpi(browser, tmp_path):
    browser.open(page_of(scene("serial", tmp_path / "serial")))
    assert not re.search(r"NaN|undefined|MPI", browser.text("main"))
    x, y, width, height = browser.box(CANVAS)
    middle = x + (NAMES_WIDTH + width) / 2
    assert "factorise" in browser.hover(middle, y + 60)
    assert re.search(r"Resident memory .* (199|200|201) MiB", browser.hover(middle, y + height - 5))


@pytest.mark.parametrize("name", ["story", "hung", "serial"])
def test_hostile_text_stays_text(browser, tmp_path, name):
    directory = scene(name, tmp_path / "<b>'x", HOSTILE + "\udcff")
    comparison = tmp_path / "comparison.html"
    rankline("compare", directory, directory, "--format", "html", "-o", comparison)
    for page in (comparison, page_of(directory)):
        browser.open(page)
        assert browser("evaluate", "document.querySelectorAll('script, img').length") == 2
        assert "<img src=x onerror=alert(2)>" in browser.text("main")
        assert browser("troubles") == []
    assert HOSTILE in browser("textContent", "header")
    assert shlex.split(browser.text("#timeline .command"))[2] == str(directory)
    browser.hover(*point(browser, 0.4, 0))


def test_the_page_forbids_the_network(story):
    policy = re.search(r'Content-Security-Policy"\s+content="([^"]*)"', story.read_text())[1]
    assert policy.startswith("default-src 'none';") and not re.search(r"unsafe|http|\*|'self'", policy)


def test_a_thousand_ranks_are_summarised_with_exact_calls_at_the_longest_wait(browser, tmp_path):
    page = page_of(generated(tmp_path / "wide", 1024, 1_000_000))
    assert page.stat().st_size <= 5_000_000
    browser.open(page)
    assert browser.text(".badge") == "Summary" and "8 ranks to a row" in browser.text("#messages")
    x, y, width, height = browser.box(CANVAS)
    assert "Summary of" in browser.hover(x + width / 2, y + height / 2)
    browser("click", "#timeline .controls:last-child button")
    assert browser.text(".badge") == "Exact calls" and "--ranks" in browser.text("#timeline .command")


def test_tables_are_cut_to_keep_the_page_small(browser, tmp_path):
    page = page_of(scene("noisy", tmp_path / "noisy"))
    assert page.stat().st_size <= 5_000_000
    browser.open(page)
    assert "only in the JSON report" in browser.text("#calls")


def test_a_scaling_series_has_its_plots(browser, tmp_path):
    runs = [generated(tmp_path / f"run{ranks}", ranks, 600 * ranks) for ranks in (8, 2, 4)]
    rankline("compare", *runs, "--format", "html", "-o", tmp_path / "scaling.html")
    browser.open(tmp_path / "scaling.html")
    assert column(browser, "#runs table", 4) == ["2", "4", "8"]
    x, y, width, height = browser.box(".plot")
    assert re.search(r"8 ranks Measured .* Ideal 4.00×", browser.hover(x + width - 30, y + height / 2))


def test_a_real_run_leaves_a_page_with_its_source_unless_told_not_to(browser, default_mpi, tmp_path):
    source = "../../docs/examples/halo.c"
    default_mpi.record(tmp_path / "halo", default_mpi.compile(source), 20)
    browser.open(tmp_path / "halo" / "report.html")
    browser("click", "#calls tr.opens:has-text('MPI_Allreduce')")
    line = (TESTS / "programs" / source).read_text().splitlines()[line_of(source, "MPI_Allreduce(") - 1]
    assert browser("textContent", "#calls mark") == line
    assert "--no-source" in browser.text("footer")
    assert line.strip() not in page_of(tmp_path / "halo", "--no-source").read_text()
