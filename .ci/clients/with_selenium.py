"""The dashboard and an analysis in headless Chromium, against a cluster of the binary given as the argument."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import Chrome, ChromeOptions, ChromeService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.ui import WebDriverWait

T = TypeVar("T")
TOKEN = "sesame-sesame-sesame"
POSITION = "W:W26,30,34-37,39,41-50:B1-7,9-12,14-16,19,23,24"
NAME = "<script>document.title = 'run'</script>"


class Cluster:
    """A coordinator and two workers on loopback, which end with `stack`."""

    def __init__(self, binary: str, stack: ExitStack) -> None:
        self.binary, self.stack = binary, stack
        self.folder = Path(stack.enter_context(TemporaryDirectory()))
        self.url = self.http = "http://127.0.0.1:0"
        self.start_coordinator()
        self.workers = {
            name: self.start("worker", f"--name={name}", "--threads=1", f"--coordinator={self.url}")
            for name in ("kept", "killed")
        }

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        variables = os.environ | {"PLYGRID_TABLE": "32MiB", "PLYGRID_LOG": "error"}
        variables |= {"PLYGRID_TOKEN": TOKEN, "PLYGRID_WORKER_TOKEN": TOKEN}
        process = subprocess.Popen([self.binary, "--json", *arguments], stdout=subprocess.PIPE, env=variables)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def start_coordinator(self) -> None:
        listen, http = (url.removeprefix("http://") for url in (self.url, self.http))
        self.coordinator = self.start("coordinator", f"--listen={listen}", f"--http={http}", f"--data={self.folder}")
        assert self.coordinator.stdout
        said = json.loads(self.coordinator.stdout.readline())
        self.url, self.http = said["url"], said["http"]


class Page:
    def __init__(self, address: str, stack: ExitStack) -> None:
        options = ChromeOptions()
        options.binary_location = shutil.which("chromium") or sys.exit("chromium is not installed")
        # The last flag leaves the page nothing to reach but the coordinator.
        for flag in ("headless", "no-sandbox", "disable-gpu", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
            options.add_argument(f"--{flag}")
        self.browser = stack.enter_context(Chrome(options, ChromeService(shutil.which("chromedriver"))))
        self.browser.get(address)

    def wait(self, what: str, look: Callable[[], T]) -> T:
        passing = (NoSuchElementException, StaleElementReferenceException)
        return WebDriverWait(self.browser, 60, 0.1, passing).until(lambda _: look(), f"gave up waiting for {what}")

    def find(self, selector: str) -> WebElement:
        return self.wait(selector, lambda: self.browser.find_element(By.CSS_SELECTOR, selector))

    def see(self, selector: str, text: str) -> None:
        self.wait(f"{text!r} in {selector}", lambda: text in self.find(selector).text)

    def type(self, field: str, *keys: str) -> None:
        self.find(f"[name={field}]").clear()
        self.find(f"[name={field}]").send_keys(*keys)

    def value(self, field: str) -> str:
        return str(self.find(f"[name={field}]").get_property("value"))

    def open(self, view: str) -> None:
        self.browser.find_element(By.LINK_TEXT, view).send_keys(Keys.ENTER)


def sign_in(page: Page) -> None:
    page.type("token", "wrong", Keys.ENTER)
    page.see("#field-token-error", "wrong")
    page.type("token", TOKEN, Keys.ENTER)
    page.see(".chips", "32-28")


def set_up_positions(page: Page, cluster: Cluster) -> None:
    page.find("[aria-label='28, empty']").click()
    page.wait("the clicked man", lambda: page.value("position").startswith("draughts:W:W28,31,"))
    games = cluster.folder / "games.pdn"
    games.write_text("1. 32-28 19-23 *")
    page.find("[name=file]").send_keys(str(games))
    page.see(".chips", "28x19")
    page.type("moves")
    page.type("position", "W:W51:B1")
    page.see("#field-position-error", "51")


def solve(page: Page, cluster: Cluster) -> None:
    page.type("position", POSITION)
    page.type("time")
    page.type("name", NAME)
    page.find("[name=exact]").send_keys(Keys.SPACE)
    page.type("depth", "deep", Keys.ENTER)
    page.see("#field-depth-error", "whole number")
    page.type("depth", "12", Keys.ENTER)
    page.see(".heading .badge", "done")
    score = json.loads(cluster.start("solve", POSITION, "--depth=12", "--exact", "--sequential").communicate()[0])[
        "score"
    ]
    assert page.find("#result").text == f"Score {score / 100:+.2f} for White at depth 12"
    page.see("main", "ply 0 of")
    page.find("[aria-label='Next move']").send_keys(Keys.ARROW_RIGHT)
    page.see("main", "ply 1 of")
    assert page.find("h1").text == NAME
    page.open("History")
    page.see("td a", NAME)
    assert page.browser.title != "run" and not page.browser.find_elements(By.CSS_SELECTOR, "main script")


def list_best_lines(page: Page, cluster: Cluster) -> None:
    page.open("Submit")
    page.type("position", POSITION)
    page.type("time")
    page.type("lines", "3")
    page.type("depth", "8", Keys.ENTER)
    page.see(".heading .badge", "done")
    solved = cluster.start("solve", POSITION, "--depth=8", "--lines=3", "--exact", "--sequential").communicate()[0]
    third = json.loads(solved)["lines"][2]
    page.see("main", f"3. {third['pv'][0]}: score {third['score'] / 100:+.2f} at depth 8")


def watch_and_play_solves(page: Page, cluster: Cluster) -> None:
    def submit(position: str) -> str:
        said = cluster.start("solve", position, f"--cluster={cluster.url}", "--detach").communicate()[0]
        job = str(json.loads(said)["job"])
        page.browser.get(f"{cluster.http}/#/jobs/{job}")
        return job

    job = submit("domineering:9x9")
    page.see("main", "left moving first: 0 of 72 moves refuted")
    page.see("main", "running on")
    cluster.start("job", "cancel", job, f"--cluster={cluster.url}").communicate()

    submit("clobber:3x4")
    page.find("#explorer button").click()
    page.see("#explorer [role=status]", "Try any move")
    page.find("#explorer [aria-label='Legal moves'] button:last-child").click()
    page.see("#explorer [role=status]", "The best move is")


def survive_faults(page: Page, cluster: Cluster) -> None:
    page.open("Cluster")
    page.see("#workers", "killed")
    # A narrow window leaves the hosts out.
    page.browser.set_window_size(1200, 900)
    page.see("#workers", "127.0.0.1:")
    cluster.workers["killed"].kill()
    page.wait("the worker to go", lambda: "killed" not in page.find("#workers").text)
    cluster.coordinator.kill()
    page.see("#notice", "does not answer")
    cluster.start_coordinator()
    page.wait("the page to reconnect", lambda: not page.find("#notice").text)
    page.see("#workers", "kept")


def fit_a_phone(page: Page, cluster: Cluster) -> None:
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    views = {"submit": "Run", "jobs/1": "Score", "cluster": "kept", "lab": "Start sweep", "history": NAME}
    for view, text in views.items():
        page.browser.get(f"{cluster.http}/#/{view}")
        page.see("main", text)
        assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 360, view


def step_through_a_game(page: Page, cluster: Cluster) -> None:
    games, report = cluster.folder / "analysed.pdn", cluster.folder / "report.html"
    games.write_text(f'[White "{NAME}"]\n1. 32-28 19-23 (1... 17-21 2. 37-32) 2. 28x19 14x23 *')
    cluster.start("analyze", str(games), "--depth=4", "--sequential", f"--out={report}").communicate()
    page.browser.get(report.as_uri())

    def press(key: str, caption: str, side: str, square: int) -> None:
        page.find(".player").send_keys(key)
        page.see(".player figcaption", caption)
        page.find(f".player circle.{side}[data-square='{square}']")

    press(Keys.ARROW_RIGHT, "1. 32-28", "white", 28)
    press(Keys.ARROW_RIGHT, "1... 19-23", "black", 23)
    press(Keys.ARROW_DOWN, "1... 17-21", "black", 21)
    press(Keys.ARROW_RIGHT, "2. 37-32", "black", 19)
    press(Keys.HOME, "Start", "white", 32)
    press(Keys.END, "2... 14x23", "black", 23)
    assert len(page.browser.find_elements(By.CSS_SELECTOR, ".player circle")) == 38
    press(Keys.ARROW_LEFT, "2. 28x19", "white", 19)
    page.find(".player [aria-label='Next move']").click()
    page.see(".player figcaption", "2... 14x23")
    assert page.browser.title != "run"


def main(binary: str) -> None:
    with ExitStack() as stack:
        cluster = Cluster(binary, stack)
        page = Page(cluster.http, stack)
        sign_in(page)
        steps = (set_up_positions, solve, list_best_lines, watch_and_play_solves, survive_faults, fit_a_phone)
        for step in (*steps, step_through_a_game):
            step(page, cluster)
            print(f"{step.__name__}: passed")
        faults = [entry for entry in page.browser.get_log("browser") if entry["source"] != "network"]
        assert not faults, faults


if __name__ == "__main__":
    main(sys.argv[1])
