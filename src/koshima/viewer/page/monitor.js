// One researcher's urn, and the story of social learning, in words.
const NARRATED = 14;

function showUrn(element, frame, palette) {
  const who = frame.inspected;
  if (!who) return element.replaceChildren(make("p", { className: "quiet" }, "Click a researcher, or press [ or ], to see her urn."));
  const row = (name, chance, weight, colour) => {
    const bar = make("i");
    Object.assign(bar.style, { width: `${(100 * weight) / who.weight}%`, background: colour });
    const cells = [name, chance, weight < 100 ? weight.toPrecision(3) : whole(weight), bar];
    return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
  };
  const rows = who.urn.map(([weight, theory, chance]) => row(`#${theory}`, chance.toFixed(3), weight, palette[shadeOf(chance)]));
  if (!frame.settings.values.ideologues) rows.unshift(row("black", "new", 1, "#000"));
  const facts = [`age ${whole(who.age)}`, `${whole(who.wins)} wins`, `accuracy ${who.accuracy.toFixed(3)}`, `${who.arms} theories`];
  if (who.follows >= 0) facts.push(`follows ${who.follows}`);
  element.replaceChildren(
    make("b", {}, `Researcher ${who.researcher}${who.is_newton ? ", Newton" : ""}`),
    make("p", { className: "quiet" }, facts.join(" · ")),
    make("table", {}, make("tr", {}, ...["theory", "p", "weight", "share"].map((name) => make("th", {}, name))), ...rows),
  );
}

function narration({ events }, kinds) {
  const lines = [];
  for (let at = events.length - EVENT; at >= 0 && lines.length < NARRATED; at -= EVENT) {
    const [tick, kind, who, other, chance] = events.subarray(at, at + EVENT);
    const deed = {
      visited: `visited ${other} in vain`,
      adopted: `took p ${chance.toFixed(2)} from ${other}`,
      followed: `began to follow ${other}`,
      left: `left ${other}`,
      cloned: other < 0 ? "is cloned in place" : `is a clone of ${other}`,
      died: "died",
      joined: chance === 1 ? "joined: Newton" : "joined",
    }[kinds[kind]];
    lines.push(`${whole(tick)}:  ${who} ${deed}`);
  }
  return lines.join("\n") || "Nothing yet.";
}
