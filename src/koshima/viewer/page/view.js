// The whole view. It holds no model: it asks Python for one frame at a time, and draws it.
const SPEEDS = [1, 2, 5, 10, 30, 100, 300, 1000, 10000, Infinity];

// `ask` sends one request and gives a promise of its answer. Keys are heard on `keyboard`.
export function mount(host, ask, keyboard) {
  const display = Object.fromEntries(DISPLAY_CONTROLS.map(({ name, value }) => [name, value]));
  const requests = [];
  const state = { panes: [], active: 0, kinds: [], settings: [], isGoing: false, isStopped: false, isStale: false, due: 0, frames: 0 };
  const activeFrame = () => state.panes[state.active].frame;

  // A newer value of one setting replaces an older that has not been sent.
  function request(body, then = () => {}) {
    const waiting = requests.at(-1)?.body;
    if (body.settings && waiting?.pane === body.pane && Object.keys(body.settings)[0] in (waiting.settings ?? {})) requests.pop();
    requests.push({ body, then });
  }

  function go(isGoing) {
    Object.assign(state, { isGoing, due: 1 });
    setText(goButton, isGoing ? "Pause" : "Go");
  }

  function show(name, value) {
    const { slider } = DISPLAY_CONTROLS.find((each) => each.name === name);
    display[name] = slider ? Math.min(slider[1], Math.max(slider[0], value)) : value;
    showSettings();
  }

  function activate(number) {
    state.active = number;
    showSettings();
  }

  function selectNext(step) {
    const { people, inspected } = activeFrame();
    const identities = people.filter((_, at) => at % PERSON === 0);
    const next = identities.at((identities.indexOf(inspected?.researcher) + step) % identities.length);
    request({ do: "select", pane: state.active, researcher: next ?? -1 });
  }

  function setSpeed(place) {
    speed.value = place;
    setText(speedText, SPEEDS[speed.value] === Infinity ? "flat out" : `${whole(SPEEDS[speed.value])} a second`);
  }

  const exportText = (what, name) => () => request({ do: "export", pane: state.active, what }, ({ text }) => download(name, new Blob([text])));
  const actions = {
    r: () => request({ do: "set_up" }),
    s: () => (go(false), request({ do: "advance", ticks: 1 })),
    " ": () => go(!state.isGoing),
    n: () => request({ do: "newton", pane: state.active }),
    "+": () => setSpeed(Number(speed.value) + 1),
    "=": () => actions["+"](),
    "-": () => setSpeed(Number(speed.value) - 1),
    "]": () => selectNext(1),
    "[": () => selectNext(-1),
    l: () => show("layout", display.layout === "ring" ? "spring" : "ring"),
    c: () => show("palette", Object.keys(PALETTES).find((name) => name !== display.palette)),
    ...Object.fromEntries(PLOTS.map((mode, at) => [at + 1, () => show("plot", mode)])),
  };

  const goButton = button("Go", "Run or pause (space)", actions[" "], "main");
  const speed = make("input", { type: "range", name: "speed", min: 0, max: SPEEDS.length - 1, oninput: () => setSpeed(speed.value) });
  const speedText = make("span", { className: "speed" });
  const preset = make("select", { name: "preset", ariaLabel: "Preset", title: "Scenarios that tell the paper's story" }, make("option", { value: "", disabled: true }, "The story…"));
  const compare = make("input", { type: "checkbox", name: "compare", onchange: () => request({ do: "compare", shown: compare.checked }) });
  const seed = make("input", { name: "seed", size: 10, inputMode: "numeric", onchange: () => request({ do: "seed", seed: seed.value }) });
  const notice = make("p", { className: "notice", role: "status" });
  const tabs = ["A", "B"].map((letter, at) => button(`Scenario ${letter}`, "Whose settings and urns to show", () => activate(at)));
  const [tabBar, settings] = [make("div", { className: "tabs" }, ...tabs), make("div")];
  const [area, density] = [make("main"), make("canvas", { className: "density", role: "img", ariaLabel: "The distribution of new theories" })];
  const [urn, story] = [make("div", { className: "urn" }), make("p", { className: "story" })];
  const narrator = section("Narration, by tick", true, story);
  const displays = DISPLAY_CONTROLS.map((each) => ({ ...control(each, show), needs: each.needs }));
  const toolbar = make(
    "nav", {},
    button("Set up", "Start again (R)", actions.r), button("Step", "One tick (S)", actions.s), goButton,
    button("Add Newton", "A researcher with a perfect theory joins (N)", actions.n),
    make("label", { title: "Ticks a second (+ and −)" }, "Speed", speed, speedText), preset,
    make("label", { title: "Two scenarios side by side, from one seed" }, compare, "Compare"),
    make("label", { title: "Repeats a run. Empty for a fresh one at each set-up" }, "Seed", seed),
    make(
      "span", { className: "exports" }, "Save",
      button("Picture", "As PNG", () => exportPicture(area, state.panes)),
      button("Series", "The plotted measures, as CSV", exportText("series", "series.csv")),
      button("Scenario", "A file that replays this run, with every change", exportText("scenario", "scenario.toml")),
    ),
  );
  const side = make("aside", {}, section("Urn", true, urn), narrator, section("Display", false, ...displays.map((each) => each.element)));
  const root = make("div", { className: "koshima", tabIndex: 0 }, toolbar, notice, make("aside", {}, tabBar, settings), area, side);
  root.dataset.lmSuppressShortcuts = "true"; // JupyterLab then leaves our keys alone
  host.append(root);
  setSpeed(3);

  function tell(text, isError) {
    setText(notice, text);
    notice.classList.toggle("error", isError);
  }

  function showSettings() {
    const { values, idle } = activeFrame().settings;
    for (const each of state.settings) {
      each.element.hidden = idle.includes(each.name);
      each.show(values[each.name]);
    }
    for (const each of displays) {
      each.element.hidden = (each.needs === "fans" && !display.fans) || (each.needs === "spring" && display.layout !== "spring");
      each.show(display[each.name]);
    }
    compare.checked = !(tabBar.hidden = state.panes.length < 2);
    tabs.forEach((tab, at) => (tab.ariaPressed = at === state.active));
    state.isStale = true;
  }

  function leavePreset() {
    preset.value = "";
    tell("", false);
  }

  function build({ sections, presets, events }) {
    state.kinds = events;
    for (const { title, controls } of sections) {
      const own = controls.map((each) => control(each, (name, value) => request({ do: "change", pane: state.active, settings: { [name]: value } }, leavePreset)));
      state.settings.push(...own);
      settings.append(section(title, true, ...own.flatMap((each) => (each.name === "distribution" ? [each.element, density] : each.element))));
    }
    preset.append(...Object.keys(presets).map((name) => make("option", {}, name)));
    preset.value = "";
    preset.onchange = () => request({ do: "preset", name: preset.value }, () => tell(presets[preset.value], false));
  }

  function take({ reply, arrays }) {
    if (reply.sections) build(reply);
    if (reply.panes.length !== state.panes.length) {
      const select = (at) => (researcher) => (activate(at), request({ do: "select", pane: at, researcher }));
      Object.assign(state, { active: 0, panes: reply.panes.map((_, at) => makePane("AB"[at], select(at))) });
      area.replaceChildren(...state.panes.map((pane) => pane.element));
      area.classList.toggle("two", state.panes.length > 1);
    }
    reply.panes.forEach((about, at) => takeFrame(state.panes[at], about, arrays.slice(3 * at, 3 * at + 3)));
    if (reply.error || reply.panes.some((about) => about.settings)) {
      Object.assign(seed, { placeholder: reply.seed, value: reply.keepsSeed ? reply.seed : "" });
      showSettings();
    }
    if (reply.error) tell(reply.error, true);
    state.isStale = true;
  }

  function draw() {
    for (const pane of state.panes) drawPane(pane, display, state.kinds, state.panes.length > 1);
    drawDensity(density, activeFrame().settings.density, PALETTES[display.palette]);
    showUrn(urn, activeFrame(), PALETTES[display.palette]);
    if (narrator.open) setText(story, narration(activeFrame(), state.kinds));
    Object.assign(root.dataset, { frames: ++state.frames });
    state.isStale = false;
  }

  async function send({ body, then }) {
    const answer = await ask(JSON.stringify(body));
    if (body.do !== "advance" && notice.classList.contains("error")) tell("", false);
    take(answer);
    if (answer.reply.error && body.do === "advance") go(false);
    if (!answer.reply.error) then(answer.reply);
  }

  // Python works on the next frame while this one is drawn.
  let [isWaiting, before] = [false, 0];
  function loop(now) {
    if (state.isStopped) return;
    const rate = SPEEDS[speed.value];
    state.due = state.isGoing ? Math.min(state.due + (rate * (now - before + 1e-3)) / 1000, Math.max(1.5, rate / 5), 1e9) : 0;
    before = now;
    if (!isWaiting && !requests.length && state.due >= 1) {
      request({ do: "advance", ticks: Math.floor(state.due) });
      state.due %= 1;
    }
    if (!isWaiting && requests.length) {
      isWaiting = true;
      send(requests.shift()).finally(() => (isWaiting = false));
    }
    if (state.panes.length && (state.isStale || display.layout === "spring")) draw();
    // After Pause, the last answer may still be on its way.
    area.ariaBusy = state.isGoing || isWaiting;
    requestAnimationFrame(loop);
  }

  keyboard.addEventListener("keydown", (event) => {
    // A list keeps its arrow keys, but a letter would otherwise pick another entry, and lose the run.
    const isTyping = event.target.matches("input:not([type=range], [type=checkbox])");
    const isPressing = event.key === " " && event.target.matches("button, summary, [type=checkbox]");
    const action = actions[event.key.toLowerCase()];
    if (!action || isTyping || isPressing || event.ctrlKey || event.metaKey || event.altKey || !state.panes.length) return;
    event.preventDefault();
    action();
  });
  // After a click, the space bar should mean Go, not the same button again.
  root.addEventListener("click", (event) => event.detail && event.target.matches("button") && root.focus({ preventScroll: true }));
  root.addEventListener("toggle", () => (state.isStale = true), true);
  const resizing = new ResizeObserver(() => (state.isStale = true));
  resizing.observe(area);
  request({ do: "hello" });
  requestAnimationFrame(loop);

  return {
    stop(reason) {
      state.isStopped = true;
      resizing.disconnect();
      tell(reason, true);
    },
  };
}
