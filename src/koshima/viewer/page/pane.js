// One simulation on show: its figures, stage and plots.

const SHOWN_FIGURES = ["tick", "accuracy", "researchers", "theories", "consensus"];

function makePane(letter, onClick) {
  const [stage, accuracy, leading] = ["stage", "chart", "chart"].map((className) => make("canvas", { className, role: "img" }));
  [stage.ariaLabel, accuracy.ariaLabel, leading.ariaLabel] = ["The researchers", "Accuracy", "Leading theories"];
  const outputs = Object.fromEntries(SHOWN_FIGURES.map((name) => [name, make("b", { className: name })]));
  const [title, reached] = [make("span", { className: "title" }), make("span")];
  const figures = Object.entries(outputs).map(([name, output]) => make("span", {}, `${name} `, output));
  const element = make("section", { className: "pane" }, make("header", {}, title, ...figures, reached), stage, accuracy, leading);
  const pane = { letter, element, stage, accuracy, leading, outputs, title, reached, frame: { points: [] }, memory: new Map(), spots: [] };
  stage.onclick = ({ offsetX, offsetY }) => {
    const distances = pane.spots.map((spot) => Math.hypot(spot.x - offsetX, spot.y - offsetY));
    const nearest = distances.indexOf(Math.min(...distances));
    onClick(distances[nearest] < 30 ? pane.frame.people[nearest * PERSON] : -1);
  };
  return pane;
}

function takeFrame(pane, about, [people, fans, events]) {
  const earlier = about.points[0]?.tick === 0 ? [] : pane.frame.points;
  const points = [...earlier, ...about.points].filter((point) => point.tick % about.stride === 0);
  const arrays = { people: new Float64Array(people), fans: new Float32Array(fans), events: new Float64Array(events) };
  pane.frame = { ...about, ...arrays, points, settings: about.settings ?? pane.frame.settings };
}

function describe({ social, discount, forget_rate, ideologues }) {
  const forgetting = discount < 1 ? `, discount ${discount}` : forget_rate ? `, forgetting ${forget_rate}` : "";
  return `${ideologues ? "ideologues, " : ""}${social === "none" ? "alone" : social}${forgetting}`;
}

function drawPane(pane, display, kinds, isOneOfTwo) {
  const { frame } = pane;
  for (const [name, output] of Object.entries(pane.outputs)) {
    const value = name === "tick" ? frame.tick : frame.measures[name];
    output.dataset.value = value;
    setText(output, ["accuracy", "consensus"].includes(name) ? value.toFixed(3) : whole(value));
  }
  setText(pane.title, `${isOneOfTwo ? `${pane.letter}: ` : ""}${describe(frame.settings.values)}`);
  setText(pane.reached, frame.reached === null ? "" : `target reached at ${whole(frame.reached)}`);
  pane.spots = drawStage(pane.stage, frame, { ...display, ids: display.ids && frame.measures.researchers <= MOST_IDS }, kinds, pane.memory);
  drawAccuracy(pane.accuracy, frame, display.plot);
  drawLeading(pane.leading, frame, PALETTES[display.palette]);
}
