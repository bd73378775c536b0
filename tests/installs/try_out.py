"""Run an installed command's demo and live view at once, as first runs. Only the notice of compiling may be said."""

import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright


def start(*arguments):
    return subprocess.Popen(
        [sys.argv[1], *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )  # fmt: skip


def finish(process, status):
    errors = process.communicate()[1]
    stray = [line for line in errors.splitlines() if not line.startswith(("Compiling for this", "Interrupted."))]
    assert (process.returncode, stray) == (status, []), errors


with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    demo, server = start("demo", "--out", folder), start("urns", "live", "--no-browser")
    try:
        page, faults = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("pageerror", faults.append)
        page.goto(server.stdout.readline().split()[-1])
        expect(page.locator("b.tick")).to_have_text("0", timeout=60_000)
        page.keyboard.press("s")
        expect(page.locator("b.tick")).to_have_text("1", timeout=60_000)
        assert faults == []
    finally:
        server.send_signal(signal.SIGINT)
    finish(server, 130)
    finish(demo, 0)
    assert "converged" in Path(folder, "report.html").read_text(encoding="utf-8")
