"""A real Chromium tab on the console, which records everything that must never happen."""

import re
import shutil

from playwright.sync_api import expect

from tests.service.harness import PATIENCE, wait_until

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]
WIDE = {"width": 1280, "height": 900}
NARROW = {"width": 360, "height": 740}
# Chromium logs every reply that is not a success, however well the page takes it.
REFUSAL = re.compile(r"Failed to load resource: (?:the server .* status of (\d+)|net::ERR_\w+)")
NO_REPLY = 0

expect.set_options(timeout=PATIENCE * 1000)


def launch(playwright):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "These tests need chromium on PATH."
    return playwright.chromium.launch(executable_path=path, args=FLAGS)


class Tab:
    """`base` is the console's address. `refusals` are the statuses that the test will provoke."""

    def __init__(self, browser, base, refusals=(), viewport=WIDE, **options):
        self.base = base
        self.refusals = set(refusals)
        self.faults = []
        self.addresses = []
        self.context = browser.new_context(viewport=viewport, **options)
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page = self.context.new_page()
        self.page.on("console", self._on_message)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack or str(error)))
        self.page.on("request", lambda request: self.addresses.append(request.url))

    def _on_message(self, message):
        refusal = REFUSAL.match(message.text)
        if refusal and int(refusal[1] or NO_REPLY) in self.refusals:
            return
        if message.type in ("error", "warning"):
            self.faults.append(f"{message.text} at {message.location}")

    def close(self):
        self.context.close()
        assert not self.faults, self.faults
        assert [url for url in self.addresses if not url.startswith((self.base, "blob:"))] == []

    def visit(self, path="/"):
        self.page.goto(f"{self.base}#{path}")
        return self.settle()

    def settle(self):
        """Wait until the page that the address names has loaded all of its parts."""
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        expect(self.page.locator("main[aria-busy=false]")).to_be_attached()
        expect(self.page.locator("main [aria-busy=true], main .loading")).to_have_count(0)
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    @property
    def alert(self):
        return self.page.get_by_role("alert")

    @property
    def heading(self):
        return self.page.get_by_role("heading", level=1)

    def confirm(self, label):
        self.dialog.get_by_role("button", name=label, exact=True).click()

    def choose_file(self, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.button("Choose a file").click()
        chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})

    def download(self, control):
        with self.page.expect_download() as started:
            control.click()
        return started.value.path()

    def hold_next(self, method, pattern):
        """Keep the next such request from the server. Returns a function that lets it go."""
        held = []

        def hold(route):
            if held or route.request.method != method:
                route.fallback()
            else:
                held.append(route)

        def release():
            wait_until(lambda: self.page.evaluate("true") and held)
            held[0].continue_()
            held[0].request.response()

        self.page.route(pattern, hold)
        return release

    def lose_next_reply(self, pattern):
        """Let the server carry out the next such request, and keep its reply from the page."""

        def lose(route):
            route.fetch()
            route.abort()

        self.page.route(pattern, lose, times=1)

    def upload(self, name, content):
        """Add a table from within a form."""
        self.button("Upload a file").click()
        self.choose_file(name, content)
        expect(self.dialog).to_have_count(0)
        self.settle()

    def trained_model(self):
        """Wait for a training job's page to give way to its model's, and return the model's id."""
        expect(self.card("Verdict").or_(self.alert)).to_be_visible()
        assert self.alert.all_inner_texts() == []
        return re.search(r"mdl_\w+", self.page.url)[0]

    def plotted(self, title):
        """The datasets of a card's chart, once it is certain that the chart put ink on screen."""
        canvas = self.card(title).get_by_role("img")
        inked, datasets = canvas.evaluate(
            """canvas => {
                const chart = Chart.getChart(canvas);
                const { left, top, width, height } = chart.chartArea;
                const { data } = chart.ctx.getImageData(left, top, width, height);
                const isColoured = (red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 60;
                return [data.some(isColoured), chart.data.datasets.map(({ data }) => [...data])];
            }"""
        )
        assert inked, f"{title} is blank"
        return datasets

    def figures(self, title):
        """The table behind a card's chart, as rows of text."""
        card = self.card(title)
        card.get_by_role("button", name="Figures").click()
        return cells(card)


def cells(scope):
    scope.locator("tbody tr").first.wait_for()
    return scope.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.querySelectorAll('td')].map(cell => cell.textContent))"
    )
