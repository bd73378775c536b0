"""The view as a notebook widget."""

from typing import Any

import anywidget

from koshima.progress import progress_bar
from koshima.settings import checked
from koshima.urns.scenario import Scenario
from koshima.urns.simulation import Simulation
from koshima.viewer.assets import page_file, view_module
from koshima.viewer.session import Session


class LiveView(anywidget.AnyWidget):
    _esm = view_module() + page_file("widget.js")
    _css = page_file("view.css")

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.on_msg(self._answer)

    def _answer(self, _: object, message: Any, buffers: object) -> None:
        reply, arrays = self._session.answer(message.get("request") if isinstance(message, dict) else None)
        self.send({"to": message.get("from") if isinstance(message, dict) else None, "reply": reply}, arrays)

    @property
    def simulation(self) -> Simulation:
        """The first run on show."""
        return self._session.panes[0].simulation


@checked
def live(scenario: Scenario | None = None, *, seed: int | None = None) -> LiveView:
    """A widget for Jupyter. Outside a notebook, run `koshima urns live`."""
    with progress_bar(True):
        return LiveView(Session(scenario or Scenario(), seed))
