"""The live view, in a real browser."""

import contextlib
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
import weakref

import pandas as pd
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import koshima as ks
from koshima.cli import run
from koshima.viewer import pane as panes
from koshima.viewer.controls import PRESETS, control_sections
from koshima.viewer.server import MOST_TABS
from koshima.viewer.session import Session

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address():
    arguments = [sys.executable, "-m", "koshima", "urns", "live", "--no-browser", "--seed", "7"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[-1]
        server.send_signal(signal.SIGTERM)


class View:
    def __init__(self, page):
        self.page = page
        expect(page.locator(".koshima .tick")).to_have_text("0")

    def press(self, name):
        self.page.locator(".koshima").get_by_role("button", name=name, exact=True).click()

    def set(self, **settings):
        for name, value in settings.items():
            box = self.page.locator(f".koshima [name={name}]")
            box.select_option(value) if isinstance(value, str) else (
                box.fill(str(value)),
                box.press("Enter"),
                box.blur(),
            )

    def value(self, name, pane=0):
        return float(self.page.locator(f".koshima b.{name}").nth(pane).get_attribute("data-value"))

    def step(self, ticks):
        end = int(self.value("tick")) + ticks
        for _ in range(ticks):
            self.press("Step")
        expect(self.page.locator(".koshima .tick").first).to_have_text(str(end))

    def go_until(self, condition):
        self.page.locator(".koshima [name=speed]").fill("7")
        self.press("Go")
        self.page.wait_for_function(
            f"() => {{ const shown = name => +document.querySelector('b.' + name).dataset.value; return {condition} }}"
        )
        self.press("Pause")
        expect(self.page.locator(".koshima main")).to_have_attribute("aria-busy", "false")

    def save(self, name, folder):
        with self.page.expect_download() as saving:
            self.press(name)
        saving.value.save_as(folder / saving.value.suggested_filename)
        return folder / saving.value.suggested_filename

    def assert_replayed_by(self, scenario):
        expect(self.page.locator(".koshima .tick").first).to_have_attribute("data-value", str(scenario.ticks))
        last = ks.urns.run(scenario, replicates=1, seed=7, progress=False).isel(replicate=0, tick=-1)
        for name in ("accuracy", "researchers", "theories", "consensus"):
            assert self.value(name) == last[name]


@pytest.fixture
def view(browser_page, address):
    requests = []
    browser_page.on("request", lambda request: requests.append(request.url))
    browser_page.goto(address)
    yield View(browser_page)
    assert all(url.startswith((address, "blob:", "data:")) for url in requests)


def test_the_pages_numbers_are_the_librarys(view):
    view.step(12)
    view.assert_replayed_by(ks.urns.Scenario(ticks=12))
    view.press("Set up")
    View(view.page).step(3)
    view.assert_replayed_by(ks.urns.Scenario(ticks=3))


def test_changes_in_mid_run_replay_from_the_exported_file(view, tmp_path):
    view.set(social="attachment", social_rate=0.4)
    view.go_until("shown('tick') > 600")
    view.set(social="visits", discount=0.95)
    view.press("Add Newton")
    expect(view.page.locator("b.researchers")).to_have_text("11")
    view.go_until("shown('tick') > 1500")
    scenario = ks.urns.read_scenario(view.save("Scenario", tmp_path))
    assert [change.get("social") for change in scenario.changes if "social" in change] == ["attachment", "visits"]
    view.assert_replayed_by(scenario)
    series = pd.read_csv(view.save("Series", tmp_path)).query("tick > 0")
    expected = ks.urns.run(scenario, replicates=1, seed=7, progress=False).accuracy[0]
    assert series.accuracy.tolist() == pytest.approx(expected.sel(tick=series.tick.to_numpy()).values, rel=1e-14)
    assert view.save("Picture", tmp_path).read_bytes().startswith(b"\x89PNG")
    expect(view.page.locator(".story")).to_contain_text("visited")


def test_a_click_shows_a_researchers_urn(view):
    view.set(researchers=1)
    expect(view.page.locator("b.researchers")).to_have_text("1")
    view.step(20)
    stage = view.page.locator(".stage")
    stage.click(position={"x": stage.bounding_box()["width"] / 2, "y": stage.bounding_box()["height"] / 2 - 22})
    simulation = ks.urns.Simulation(ks.urns.Scenario(researchers=1), seed=7)
    simulation.step(20)
    expect(view.page.locator(".urn")).to_contain_text("Researcher 0")
    shown = view.page.locator(".urn td:nth-child(2)").all_text_contents()
    assert sorted(shown) == sorted(["new", *(f"{chance:.3f}" for chance in simulation.urns().chance)])


def test_it_survives_extinction_in_every_mode(view):
    view.set(social="moran", mortality=1)
    view.go_until("shown('researchers') === 0")
    for key in "l23c]1l":
        view.page.keyboard.press(key)
        view.step(1)
    view.set(mortality=0, arrival=1)
    view.go_until("shown('researchers') > 20 && shown('accuracy') > 0")


def test_a_pause_on_a_slow_line_is_busy_until_the_last_answer_is_drawn(view):
    view.page.evaluate(
        """() => {
            const send = WebSocket.prototype.send;
            WebSocket.prototype.send = function (text) { setTimeout(() => send.call(this, text), 600) };
        }"""
    )
    view.go_until("shown('tick') > 0")
    view.step(1)
    view.assert_replayed_by(ks.urns.Scenario(ticks=int(view.value("tick"))))


def test_an_answer_does_not_overwrite_what_is_being_typed(view):
    box = view.page.locator(".koshima [name=arrival]")
    box.fill("0.25")
    view.page.locator(".koshima [name=social]").evaluate("box => { box.value = 'moran'; box.onchange() }")
    expect(view.page.locator(".pane .title")).to_have_text("moran")
    expect(box).to_have_value("0.25")


def test_a_bad_value_shows_a_message_and_the_run_goes_on(view):
    view.press("Go")
    view.set(mutation=7)
    expect(view.page.locator(".notice")).to_contain_text("mutation must be from 0 to 1")
    expect(view.page.locator("[name=mutation]")).to_have_value("0")
    view.page.wait_for_function(f"() => document.querySelector('.tick').dataset.value > {view.value('tick')}")


def test_keys_work_after_a_list_was_used(view):
    view.page.locator("[name=social]").focus()
    view.set(social="visits")
    view.page.keyboard.press("n")
    expect(view.page.locator("b.researchers")).to_have_text("11")
    expect(view.page.locator("[name=social]")).to_have_value("visits")


def test_controls_appear_only_when_they_apply(view):
    rewire, shape = view.page.locator("[name=rewire]"), view.page.locator("[name=shape]")
    expect(rewire).to_be_hidden(), expect(shape).to_be_hidden()
    view.set(social="attachment", distribution="gamma")
    expect(rewire).to_be_visible(), expect(shape).to_be_visible()


def test_two_scenarios_side_by_side_and_tabs_apart(view, address):
    view.set(preset="5. Alone, beside both")
    expect(view.page.locator(".pane")).to_have_count(2)
    view.go_until("shown('tick') > 2000")
    assert view.value("accuracy", 1) > view.value("accuracy", 0)
    other = view.page.context.browser.new_page()
    other.goto(address)
    assert View(other).page.locator(".pane").count() == 1


def open_socket(address, **settings):
    return connect(
        address.replace("http", "ws") + "socket", **({"origin": address.rstrip("/"), "proxy": None} | settings)
    )


def test_other_sites_are_refused(address):
    for origin in ("http://elsewhere.example", "http://127.0.0.1:1", None):
        with pytest.raises(InvalidStatus, match="403"), open_socket(address, origin=origin):
            pass
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="400") as refusal:
        opener.open(urllib.request.Request(address, headers={"Host": "elsewhere.example"}))
    refusal.value.close()


def test_tabs_are_limited_and_a_closed_one_makes_room(address):
    def greeted():
        tab = tabs.enter_context(open_socket(address))
        with contextlib.suppress(ConnectionClosed):
            tab.send('{"do": "hello"}')
            return tab.recv() and tab

    with contextlib.ExitStack() as tabs:
        first, *_, last = [greeted() for _ in range(MOST_TABS + 1)]
        assert last is None
        first.close()
        assert any(greeted() or time.sleep(0.1) for _ in range(50))


def test_a_busy_port_is_explained(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert run(["urns", "live", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "is busy" in capsys.readouterr().err


@pytest.mark.parametrize(
    "message",
    [
        None, "{", "[]", "[" * 60_000, '{"do": "answer"}', '{"do": "advance"}', '{"do": "advance", "ticks": -1}',
        '{"do": "advance", "ticks": NaN}', '{"do": "newton", "pane": 5}', '{"do": "seed", "seed": "-1"}',
        '{"do": "change", "pane": 0, "settings": {"researchers": 1e6}}', '{"do": "preset", "name": 3}',
        '{"do": "change", "pane": 0, "settings": {"self": 1}}', '{"do": "change", "pane": 0, "settings": {"ticks": 1}}',
    ],
    ids=lambda message: str(message)[:40],
)  # fmt: skip
def test_a_bad_request_changes_nothing(message):
    session = Session(ks.urns.Scenario(), 1)
    session.advance(1)
    reply, _ = session.answer(message)
    assert (
        reply["error"] and reply["panes"][0]["tick"] == 1 and session.panes[0].simulation.scenario == ks.urns.Scenario()
    )


def test_every_setting_has_a_control_and_every_preset_runs():
    names = {control["name"] for section in control_sections() for control in section["controls"]}
    assert names == set(vars(ks.urns.Scenario())) - {"ticks", "changes"}
    session = Session(ks.urns.Scenario(), 1)
    for name in PRESETS:
        for request in ({"do": "preset", "name": name}, {"do": "advance", "ticks": 1}):
            assert "error" not in session.answer(json.dumps(request))[0]


def test_history_stays_small_and_a_session_is_freed_at_once():
    session = Session(ks.urns.Scenario(discount=0.9), 1)
    while session.panes[0].simulation.tick < 100_000:
        session.advance(100_000)
    session.hello()
    assert panes.MOST_POINTS // 2 <= len(session.panes[0].frame()[0]["points"]) <= panes.MOST_POINTS
    session.answer('{"do": "advance", "ticks": 1}')
    simulation = weakref.ref(session.panes[0].simulation)
    gc.disable()
    try:
        del session
        assert simulation() is None
    finally:
        gc.enable()


def test_the_widget_in_jupyterlab(browser_page, tmp_path):
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "outputs": [], "execution_count": None}
    source = "import koshima as ks\nks.live(ks.urns.Scenario(social='visits'), seed=7)"
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    (tmp_path / "a.ipynb").write_text(
        json.dumps({"cells": [cell | {"source": source}], "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--IdentityProvider.token=secret",
        "--expose-app-in-browser",
    ]
    flags += [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    homes = {f"JUPYTER{name}_DIR": str(tmp_path / name) for name in ("_CONFIG", "_DATA", "_RUNTIME")}
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *flags],
        cwd=tmp_path,
        env=os.environ | homes,
        stderr=subprocess.PIPE,
        text=True,
    ) as lab:
        try:
            next(line for line in lab.stderr if "is running at" in line)
            browser_page.set_viewport_size({"width": 1600, "height": 1100})
            browser_page.goto(f"http://127.0.0.1:{port}/lab/tree/a.ipynb?token=secret")
            browser_page.wait_for_function(
                "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
            )
            browser_page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-all-cells') }")
            view = View(browser_page)
            view.step(5)
            browser_page.keyboard.press("s")
            view.assert_replayed_by(ks.urns.Scenario(ticks=6, social="visits"))
            view.go_until("shown('tick') > 100")
        finally:
            lab.terminate()
            lab.communicate()
