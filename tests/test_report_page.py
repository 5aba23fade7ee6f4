"""report.html in Chromium, used as a reader would. Anything in the console fails a test."""

import os
import shutil
from functools import cache

import pytest
from harness import run
from reports import (
    HOSTILE,
    SAMPLES,
    crossing_at_96_kib,
    report,
    set_times,
    sweep,
    sweep_with_crossing,
    verdict_of,
)

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
try:
    from selenium import webdriver
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.support.select import Select
    from selenium.webdriver.support.wait import WebDriverWait
except ImportError:
    webdriver = None

QUIET_FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-sync disable-background-networking "
    "disable-component-update disable-smooth-scrolling"
)


def one_point(folder):
    sweep(folder, "--fact-rows", 500, "--dim-sizes", "1KiB", "--label", HOSTILE, ranks=1)
    return [folder]


def no_crossing(folder):
    """The planner broadcasts fact from 32 KiB on."""
    sweep(folder, "--fact-rows", 1024, "--dim-sizes", "4KiB,32KiB,64KiB")
    set_times(folder, crossing_at_96_kib)
    return [folder, "--figures", "time"]


def parameter_study(folder):
    sweep(folder, "--fact-rows", 5000, "--dim-sizes", "4KiB,16KiB", "--zipf", "0,1.2")
    return [folder, "--figures", "time,skew"]


def rank_counts(folder):
    sweep_with_crossing(folder)
    shutil.copy(SAMPLES / "prediction-1.json", folder)
    return [folder, "--figures", "time,crossing,winner,strong-scaling"]


def two_folders(folder):
    for name in "ab":
        sweep(folder / name, "--fact-rows", 5000, "--dim-sizes", "4KiB,16KiB")
    return [folder / "a", folder / "b", "--figures", "comparison"]


def no_memory(folder):
    options = ("--fact-rows", "1Mi", "--memory-limit", "16MiB", "--dim-sizes", "1MiB,8MiB")
    sweep(folder, *options, "--strategies", "broadcast_hash,sort_merge", "--repeat", 1, ranks=1)
    return [folder, "--figures", "time,memory,phases"]


def compared(folder):
    tables = ("--fact-rows", 5000, "--dim-rows", 500)
    run("compare", *tables, "--trace", folder / "t.json", "--json", folder / "r.json", ranks=2)
    return [folder / "r.json"]


def forced(folder):
    tables = ("--fact-rows", 500, "--dim-rows", 50)
    run("run", *tables, "--strategy", "sort_merge", "--json", folder / "r.json")
    return [folder / "r.json", "--figures", "phases"]


def released(_):
    return [SAMPLES / "sweep-1"]


def of_a_query(_):
    return [SAMPLES / "query-sweep-1"]


def predicted(_):
    return [SAMPLES / "prediction-1.json"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The folder of a kind's runs, with its report in out/."""

    @cache
    def make(kind):
        folder = tmp_path_factory.mktemp(kind.__name__)
        done = report(*kind(folder), "--output", folder / "out", "--formats", "svg")
        assert done.stderr == ""
        return folder

    return make


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (BROWSER and DRIVER and webdriver):
        reason = "needs chromium and chromedriver on PATH, and Python's selenium"
        assert not os.environ.get("JOINBENCH_REQUIRE_BROWSER"), reason
        pytest.skip(reason)
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    flags = [*QUIET_FLAGS.split(), f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(DRIVER), options=options) as driver:
        yield driver


class Reader:
    def __init__(self, browser, made):
        self.browser, self.made = browser, made

    def open(self, kind, width=1100):
        self.resize(width)
        self.browser.get("about:blank")
        self.browser.get((self.made(kind) / "out" / "report.html").as_uri())

    def resize(self, width):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        (element,) = self.all(selector)
        return element

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    def text(self, selector):
        return self.one(selector).text

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def drag_to_end(self, selector, side):
        slider = self.one(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", slider)
        way = side * (slider.size["width"] // 2 - 1)
        drag = ActionChains(self.browser, duration=0).click_and_hold(slider)
        drag.move_by_offset(way, 0).release().perform()

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def wait_until(self, holds):
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: holds())


@pytest.fixture
def reader(browser, made):
    yield Reader(browser, made)
    assert browser.get_log("browser") == []


@pytest.mark.parametrize(
    ("kind", "figure", "words"),
    [
        (one_point, "time", HOSTILE),
        (no_crossing, "time", "there is no crossing"),
        (parameter_study, "skew", "zipf 1.2"),
        (rank_counts, "winner", "stops winning"),
        (two_folders, "comparison", "1. a and 2. b"),
        (no_memory, "memory", "did not fit in memory at 8"),
        (compared, "timeline", "3 runs of one join"),
        (released, "traffic", "2 ranks on 1 node"),
        (of_a_query, "threshold", "BroadcastHashJoin"),
        (predicted, "crossing", "Predicted, and not measured"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_every_kind_of_page_can_be_used_on_a_phone(reader, kind, figure, words):
    reader.open(kind, width=375)
    assert words in reader.text("main")
    names = reader.value("[...document.querySelectorAll('[id]')].map((e) => e.id)")
    assert len(set(names)) == len(names)

    chooser = reader.one("#series")
    for index in range(0 if kind in (predicted, of_a_query) else len(Select(chooser).options)):
        if chooser.is_displayed():
            Select(chooser).select_by_index(index)
        for slider in filter(lambda s: s.is_displayed(), reader.all("[type=range]")):
            slider.send_keys(Keys.HOME, Keys.RIGHT, Keys.END)
            assert slider.get_property("value") == slider.get_property("max")
        assert reader.text("#pick") and reader.text("#cost") and reader.all(".run")

    reader.one(f"#numbers-{figure} summary").send_keys(Keys.ENTER)
    assert reader.all(f"#numbers-{figure} td")[0].is_displayed()
    assert reader.value("document.documentElement.scrollWidth") == 375
    # A point of a figure is 4/3 of its own pixels, and its smallest text has 7.9 points.
    scales = reader.value("[...document.images].map((image) => image.width / image.naturalWidth)")
    assert scales and all(7.9 * 4 / 3 * scale >= 10 for scale in scales)


def test_page_shows_the_verdict_as_joinbench_worded_it(reader):
    reader.open(rank_counts)
    verdict = verdict_of(reader.made(rank_counts))
    assert sorted(reader.texts("h1, .advice, #answer li")) == sorted(verdict["sentences"])
    assert reader.text(".advice code") == verdict["option"]


def test_size_slider_steps_through_plans_and_traffic(reader):
    reader.open(rank_counts)
    reader.one("#size").send_keys(Keys.HOME)
    shades = """[...document.querySelectorAll("#runs canvas")].map(
        (map) => map.getContext("2d").getImageData(map.width - 1, 0, 1, 1).data[1])"""
    seen, greens = [], []
    for _ in range(5):
        broadcasts = "BroadcastExchange" in reader.text("#tree")
        seen.append((reader.text("#size-label"), reader.text(".picked .name"), broadcasts))
        greens.append(reader.value(shades))
        reader.press(Keys.RIGHT)
    assert seen == [
        *((size, "broadcast hash", True) for size in ("16 KiB", "32 KiB")),
        *((size, "sort-merge", False) for size in ("32 KiB + 1 row", "64 KiB", "128 KiB")),
    ]
    # A broadcast's map darkens as the table grows, and stays lighter than a shuffle's.
    assert greens[0][0] > greens[-1][0] > greens[-1][1]


def test_dragging_the_threshold_changes_the_pick_and_its_cost(reader):
    reader.open(rank_counts)
    reader.all("#steps div")[3].click()
    assert reader.text("#cost") == "It took 96 ms, 1.50 times as long as broadcast hash."
    assert reader.text("#total") == "Over 5 sizes, the planner's picks took 336 ms."
    reader.drag_to_end("#threshold", 1)
    assert reader.text("#pick") == "broadcast hash" and "took 64 ms" in reader.text("#cost")
    assert "took 272 ms, against 336 ms" in reader.text("#total")
    reader.drag_to_end("#threshold", -1)
    assert reader.text("#threshold-label").startswith("-1") and "480 ms" in reader.text("#total")
    reader.one("#advised").send_keys(Keys.ENTER)
    assert "took 240 ms" in reader.text("#total")


def test_a_forced_plan_is_not_called_the_planners_pick(reader):
    reader.open(forced)
    assert reader.text("#picker") == "--strategy forces" and reader.text("#pick") == "sort-merge"


def test_a_broadcast_of_fact_is_not_given_the_time_of_dims(reader):
    reader.open(no_crossing)
    reader.drag_to_end("#size", 1)
    assert reader.text("#pick") == "broadcast hash of fact"
    assert reader.text("#cost").startswith("It took 16 ms")
    assert reader.texts(".picked .name") == ["broadcast hash of fact"]


def test_a_plan_without_a_time_says_why(reader):
    reader.open(no_memory)
    reader.drag_to_end("#size", 1)
    assert reader.texts(".run .time")[0] == "did not fit" and reader.text("#pick") == "sort-merge"
    reader.open(released)
    reader.drag_to_end("#size", 1)
    assert reader.text("#cost") == "That plan was not timed at this size."
    assert reader.all(".picked") == [] and len(reader.all("#steps .untimed")) == 1


def test_state_survives_back_and_reload(reader):
    def state():
        controls = [e.get_property("value") for e in reader.all("select, [type=range]")]
        return controls, reader.text("#explorer"), len(reader.all("details[open]"))

    reader.open(rank_counts)
    fresh = state()
    Select(reader.one("#series")).select_by_index(1)
    reader.one("#size").send_keys(Keys.END)
    reader.one("#threshold").send_keys(Keys.HOME)
    reader.one("#numbers-time summary").click()
    reader.one("nav [href='#machine']").click()
    chosen = state()
    assert all(now != before for now, before in zip(chosen, fresh, strict=True))
    reader.browser.get((reader.made(predicted) / "out" / "report.html").as_uri())
    for step in (reader.browser.back, reader.browser.refresh, reader.browser.back):
        step()
        assert state() == chosen


def test_tab_reaches_every_control(reader):
    reader.open(no_crossing)
    controls = [e for e in reader.all("a, button, input, select, summary") if e.is_displayed()]
    reached = []
    for _ in range(len(controls) + 1):
        reader.press(Keys.TAB)
        reached.append(reader.browser.switch_to.active_element)
    assert len(controls) > 8 and all(control in reached for control in controls)


def test_a_figure_and_its_numbers_can_be_saved(reader, tmp_path):
    allowed = {"behavior": "allow", "downloadPath": str(tmp_path)}
    reader.browser.execute_cdp_cmd("Browser.setDownloadBehavior", allowed)
    reader.open(no_crossing)
    for control, kind in zip(
        reader.all(".tools :is(a, button)"), ("svg", "png", "csv"), strict=True
    ):
        control.click()
        path = tmp_path / f"time.{kind}"
        reader.wait_until(lambda path=path: path.exists() and path.stat().st_size)
    for name in ("time.svg", "time.csv"):
        assert (tmp_path / name).read_bytes() == (
            reader.made(no_crossing) / "out" / name
        ).read_bytes()
    picture = (tmp_path / "time.png").read_bytes()
    assert picture.startswith(b"\x89PNG") and len(picture) > 50_000
