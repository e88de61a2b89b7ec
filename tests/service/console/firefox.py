"""The system's Firefox, driven over WebDriver. Playwright needs a build of its own."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx

from tests.environments import installed_part
from tests.service.harness import PATIENCE, free_port, wait_until

# Background services are off. With no name resolved, any that is missed reaches nothing.
PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}
# A release build ignores `services.settings.server` without this.
ENVIRONMENT = {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}


class Firefox:
    """Elements are named by XPath, and waited for."""

    def __init__(self, client):
        self.client = client
        self.session = ""

    def send(self, command, method="POST", **body):
        path = f"/session{self.session}/{command}".rstrip("/")
        reply = self.client.request(method, path, json=body if method == "POST" else None)
        assert reply.is_success, reply.text
        return reply.json()["value"]

    def find(self, xpath):
        [reference] = self.send("element", using="xpath", value=xpath).values()
        return f"element/{reference}"

    def click(self, xpath):
        self.send(f"{self.find(xpath)}/click")

    def type(self, xpath, text):
        element = self.find(xpath)
        self.send(f"{element}/clear")
        self.send(f"{element}/value", text=text)

    def choose_file(self, path):
        picker = self.find("//input[@type='file']")
        self.send(f"{picker}/value", text=str(path))

    def text(self, xpath):
        return self.send(f"{self.find(xpath)}/text", "GET")


def _answers(client):
    with suppress(httpx.TransportError):
        return client.get("/status").is_success


@contextmanager
def open_firefox(folder):
    """Downloads go into `folder`. An error in a page's script fails the test."""
    binary = shutil.which("firefox-esr") or shutil.which("firefox")
    assert binary, "This test needs firefox on PATH."
    port, log = free_port(), folder / "geckodriver.log"
    command = [installed_part("geckodriver/bin/geckodriver"), "--port", str(port)]
    command += ["--websocket-port", str(free_port())]
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    options = {"binary": binary, "args": ["--headless"], "prefs": PREFERENCES | downloads}
    wanted = {"moz:firefoxOptions": options, "timeouts": {"implicit": PATIENCE * 1000}}
    url = f"http://127.0.0.1:{port}"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, env=os.environ | ENVIRONMENT, stdout=output, stderr=output
        ) as driver,
        httpx.Client(base_url=url, timeout=2 * PATIENCE, trust_env=False) as client,
    ):
        firefox = Firefox(client)
        try:
            wait_until(lambda: _answers(client))
            started = firefox.send("", capabilities={"alwaysMatch": wanted})
            firefox.session = f"/{started['sessionId']}"
            yield firefox
        finally:
            client.delete(f"/session{firefox.session}")
            driver.terminate()
    assert "JavaScript error: http" not in log.read_text()
