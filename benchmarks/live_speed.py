"""Frames a second, and memory over a million ticks, in headless Chromium. Needs the `test` extra, and Linux.

python benchmarks/live_speed.py
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import machine

SECONDS = 4


def shown(page, name):
    return float(page.locator(f"b.{name}").get_attribute("data-value"))


def start(page, address, speed, **settings):
    page.goto(address)
    for name, value in settings.items():
        box = page.locator(f"[name={name}]")
        box.select_option(value) if isinstance(value, str) else (box.fill(str(value)), box.blur())
    page.locator("[name=speed]").fill(str(speed))
    page.get_by_role("button", name="Go").click()


def frame_rate(page):
    """Counts only frames that show a new tick."""
    page.wait_for_timeout(3000)
    count = """seconds => new Promise(resolve => {
        const ticks = new Set(), tick = document.querySelector('b.tick'), first = +tick.dataset.value;
        new MutationObserver(() => ticks.add(tick.dataset.value)).observe(tick, {attributes: true});
        setTimeout(() => resolve([ticks.size / seconds, (tick.dataset.value - first) / seconds]), 1000 * seconds) })"""
    return "{:.0f} frames and {:,.0f} ticks a second".format(*page.evaluate(count, SECONDS))


def main(page, server):
    address = server.stdout.readline().split()[-1]
    for researchers in (200, 5000):
        for social in ("visits", "attachment"):
            start(page, address, 5, researchers=researchers, social=social, discount=0.99)
            ring = frame_rate(page)
            page.keyboard.press("l")
            print(f"{researchers} researchers, {social}: ring {ring}; spring {frame_rate(page)}", flush=True)

    start(page, address, 9, researchers=20, social="attachment", discount=0.99, mutation=0.001)
    tools = page.context.new_cdp_session(page)
    for tick in (100_000, 400_000, 700_000, 1_000_000):
        page.wait_for_function(f"() => document.querySelector('b.tick').dataset.value > {tick}", timeout=600_000)
        tools.send("HeapProfiler.collectGarbage")
        resident = int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) / 1e3
        heap = tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
        print(f"tick {shown(page, 'tick'):,.0f}: server {resident:.0f} MB, page {heap:.1f} MB", flush=True)


if __name__ == "__main__":
    print(machine())
    arguments = [sys.executable, "-m", "koshima", "urns", "live", "--no-browser", "--seed", "1"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            main(browser.new_page(viewport={"width": 1366, "height": 700}), server)
        finally:
            server.terminate()
