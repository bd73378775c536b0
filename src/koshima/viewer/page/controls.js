// Labelled controls, each with a line of help.
const PLOTS = ["mean", "researchers", "histogram"];
const MOST_IDS = 60;
const DISPLAY_CONTROLS = [
  { name: "layout", value: "ring", choices: ["ring", "spring"], help: "On a ring, or drawn together by their links. Key L." },
  { name: "plot", value: "mean", choices: PLOTS, help: "How accuracy is plotted. Keys 1, 2, 3." },
  { name: "palette", value: "colour-blind safe", choices: Object.keys(PALETTES), help: "For a theory's chance p. Key C." },
  { name: "ids", value: true, isSwitch: true, help: `Number the researchers, where there are at most ${MOST_IDS}.` },
  { name: "arrows", value: true, isSwitch: true, help: "Visits fade over five ticks. Attachments last." },
  { name: "fans", value: true, isSwitch: true, help: "Each researcher's heaviest theories." },
  { name: "chances", label: "p labels", value: false, isSwitch: true, needs: "fans", help: "Write each theory's chance beside it." },
  { name: "spokes", value: "black to white", choices: ["black to white", "as the theories", "plain"], needs: "fans", help: "How a spoke shows the chance of drawing its theory, on a square-root scale." },
  { name: "researcherSize", label: "researcher size", value: 1, slider: [0.3, 3, 0.1], help: "Times the automatic size." },
  { name: "theorySize", label: "theory size", value: 1, slider: [0.3, 3, 0.1], needs: "fans", help: "Times the automatic size." },
  { name: "spokeLength", label: "spoke length", value: 1, slider: [0.2, 2, 0.05], needs: "fans", help: "Times the automatic length." },
  { name: "fanAngle", label: "fan angle", value: 90, slider: [10, 340, 5], needs: "fans", help: "The widest fan, in degrees. Crowds narrow it." },
  { name: "ringRadius", label: "ring radius", value: 1, slider: [0.3, 1.4, 0.02], help: "Times the automatic radius." },
  { name: "springLength", label: "spring length", value: 1, slider: [0.2, 3, 0.1], needs: "spring", help: "How long a link would like to be." },
];

// Gives the element, and a function that shows a value in it.
function control({ name, label, help, slider, choices, isSwitch }, changed) {
  const title = label ?? name.replaceAll("_", " ");
  const input = choices?.length
    ? make("select", { name }, ...choices.map((choice) => make("option", {}, choice)))
    : make("input", isSwitch ? { name, type: "checkbox" } : { name, type: "number", step: "any" });
  // An empty box clears an optional setting.
  const number = () => (input.value === "" ? (slider ? "" : false) : Number(input.value));
  // An answer from Python must not overwrite a number that is still being typed.
  let isTyping = false;
  input.oninput = () => (isTyping = input.type === "number");
  input.onblur = () => (isTyping = false);
  input.onchange = () => {
    isTyping = false;
    changed(name, isSwitch ? input.checked : input.type === "number" ? number() : input.value);
  };
  const element = make("div", { className: "control" }, make("label", {}, make("span", {}, title), input));
  const range = slider && make("input", { type: "range", min: slider[0], max: slider[1], step: slider[2], ariaLabel: title });
  if (range) {
    range[name === "researchers" ? "onchange" : "oninput"] = () => changed(name, Number(range.value));
    element.append(range);
  }
  element.append(make("small", {}, help));
  const show = (value) => {
    if (choices?.length && !choices.includes(value) && input.length === choices.length) input.append(make("option", { disabled: true }, value));
    if (!isTyping) input[isSwitch ? "checked" : "value"] = value ?? "";
    if (range && !range.matches(":active")) range.value = value;
  };
  return { name, element, show };
}

function section(title, isOpen, ...children) {
  return make("details", { open: isOpen }, make("summary", {}, title), ...children);
}

function button(text, help, onclick, className = "") {
  return make("button", { type: "button", title: help, onclick, className }, text);
}
