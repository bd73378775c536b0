// The picture of a population: researchers, their fans of theories, and their links.
const EVENT = 5; // tick, kind, researcher, other, chance
const STAGE = "#39434f";
const PALE = "#dfe6ec";
const NODE = "#58a6f0";
const VISIT = "#7fe3d4";
const FADE_TICKS = 5;
const LEGEND_HEIGHT = 44;
const MOST_ARROWS = 700;

function linksOf(frame, kinds) {
  const { people, events, tick } = frame;
  const placeOf = new Map();
  for (let at = 0; at < people.length / PERSON; at++) placeOf.set(people[at * PERSON], at);
  const [follows, visits, edges] = [[], [], []];
  for (const at of placeOf.values()) {
    if (placeOf.has(people[at * PERSON + 2])) follows.push([at, placeOf.get(people[at * PERSON + 2])]);
  }
  for (let at = events.length - EVENT; at >= 0 && tick - events[at] < FADE_TICKS; at -= EVENT) {
    const link = [placeOf.get(events[at + 2]), placeOf.get(events[at + 3]), 1 - (tick - events[at]) / FADE_TICKS];
    if (["visited", "adopted"].includes(kinds[events[at + 1]]) && !link.includes(undefined)) visits.push(link);
  }
  const ends = frame.settings.edges;
  for (let at = 0; at < ends.length; at += 2) edges.push([ends[at], ends[at + 1]]);
  return { follows, visits, edges, placeOf };
}

function arrow(pen, from, to, gap, head) {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const [x, y] = [to.x - gap * Math.cos(angle), to.y - gap * Math.sin(angle)];
  line(pen, from.x, from.y, x, y);
  if (head < 3) return;
  pen.beginPath();
  pen.moveTo(x, y);
  for (const turn of [-0.4, 0.4]) pen.lineTo(x - head * Math.cos(angle + turn), y - head * Math.sin(angle + turn));
  pen.fill();
}

function drawLinks(pen, links, spots, radius, selected) {
  pen.strokeStyle = "#55616f";
  for (const [from, to] of links.edges) line(pen, spots[from].x, spots[from].y, spots[to].x, spots[to].y);
  const strength = Math.min(1, 0.2 + 30 / (links.follows.length + links.visits.length));
  for (const [colour, all] of [[PALE, links.follows], [VISIT, links.visits]]) {
    pen.strokeStyle = pen.fillStyle = colour;
    for (const [from, to, freshness = 1] of all) {
      const isHers = from === selected || to === selected;
      if (all.length > MOST_ARROWS && !isHers) continue;
      pen.globalAlpha = freshness * (isHers ? 1 : strength);
      arrow(pen, spots[from], spots[to], radius + 1, Math.min(10, radius * 1.5));
    }
  }
  pen.globalAlpha = 1;
}

function drawFans(pen, frame, spots, display, reach, size) {
  const palette = PALETTES[display.palette];
  const spokes = { "black to white": GREYS, "as the theories": palette }[display.spokes];
  const spread = ((display.fanAngle * Math.PI) / 180) * Math.min(1, Math.sqrt((display.layout === "ring" ? 10 : 200) / spots.length));
  const tips = [];
  let arm = 0;
  spots.forEach((spot, at) => {
    const count = frame.people[at * PERSON + 4];
    for (let own = 0; own < count; own++, arm += 2) {
      const angle = spot.outward + (count > 1 ? (own / (count - 1) - 0.5) * Math.min(spread, 0.45 * (count - 1)) : 0);
      // In a crowded ring, fans are too narrow to tell theories apart by angle alone.
      const length = reach * (spots.length > 40 ? 0.3 + (0.7 * (own + 1)) / count : 1);
      const [x, y] = [spot.x + length * Math.cos(angle), spot.y + length * Math.sin(angle)];
      // Most chances of a draw are small, so their square roots are shown.
      const strength = Math.sqrt(frame.fans[arm + 1]);
      pen.strokeStyle = spokes ? spokes[shadeOf(strength)] : "#8793a0";
      pen.lineWidth = spots.length > 40 ? 1 : 1 + 2 * strength;
      line(pen, spot.x, spot.y, x, y);
      tips.push([x, y, frame.fans[arm], angle, strength]);
    }
  });
  pen.lineWidth = 1;
  for (const [x, y, chance, angle, strength] of tips) {
    dot(pen, x, y, size * (0.55 + 1.3 * strength), palette[shadeOf(chance)]);
    if (display.chances) write(pen, chance.toFixed(2), x + 17 * Math.cos(angle), y + 13 * Math.sin(angle), PALE, "center");
  }
}

function drawLegend(pen, width, height, frame, display) {
  const [top, bottom, bar] = [height - 30, height - 13, 48];
  const scale = (x, title, shades) => {
    write(pen, `${title}  0`, x, top, PALE);
    x += pen.measureText(`${title}  0`).width + 3;
    shades.forEach((colour, at) => {
      pen.fillStyle = colour;
      pen.fillRect(x + (at * bar) / SHADES, top - 4, bar / SHADES + 0.5, 8);
    });
    write(pen, "1", x + bar + 3, top, PALE);
    return x + bar + 24;
  };
  const palette = PALETTES[display.palette];
  const next = scale(10, frame.isCrowd ? "researcher's accuracy" : "theory's p", palette);
  if (!frame.isCrowd && display.fans && display.spokes !== "plain") {
    scale(next, "spoke: chance of a draw", display.spokes === "black to white" ? GREYS : palette);
  }
  const social = display.arrows && { visits: ["visits", VISIT], attachment: ["follows", PALE] }[frame.settings.values.social];
  let x = 10;
  for (const key of [!frame.isCrowd && ["researcher", NODE], ["Newton", "#fff"], social].filter(Boolean)) {
    pen.strokeStyle = pen.fillStyle = key[1];
    key === social ? arrow(pen, { x, y: bottom }, { x: x + 12, y: bottom }, 0, 6) : dot(pen, x + 5, bottom, 5, key[1]);
    write(pen, key[0], x + 16, bottom, PALE);
    x += 30 + pen.measureText(key[0]).width;
  }
  write(pen, frame.isCrowd ? "click one for her links and urn" : "click one for her urn", width - 10, bottom, "#aab5c0", "right");
}

// Gives where each researcher was drawn, for clicks.
function drawStage(canvas, frame, display, kinds, memory) {
  const { pen, width, height } = prepared(canvas, STAGE);
  const count = frame.people.length / PERSON;
  const links = linksOf(frame, kinds);
  const half = Math.min(width, height - LEGEND_HEIGHT) / 2 - 10;
  const hasFans = display.fans && !frame.isCrowd;
  const isSpring = display.layout === "spring";
  const reach = half * 0.3 * display.spokeLength * (isSpring ? Math.min(1, Math.sqrt(14 / count)) : 1);
  const scale = half * display.ringRadius * (hasFans ? (isSpring && count > 40 ? 0.88 : 0.66) : 0.95);
  const places = isSpring
    ? springPlaces(memory, frame.people, [...links.follows, ...links.visits, ...links.edges], display.springLength)
    : ringPlaces(count, frame.isCrowd);
  const spots = places.map(({ x, y }) => ({
    x: width / 2 + x * scale,
    y: (height - LEGEND_HEIGHT) / 2 + y * scale,
    outward: x || y ? Math.atan2(y, x) : -Math.PI / 2,
  }));
  const room = frame.isCrowd ? (0.7 * scale) / Math.sqrt(count) : isSpring ? (0.25 * scale) / Math.sqrt(count) : (2.6 * scale) / count;
  const radius = Math.max(1, Math.min(11, room)) * display.researcherSize;
  const selected = links.placeOf.get(frame.inspected?.researcher);

  const drawPeople = () =>
    spots.forEach((spot, at) => {
      const isNewton = frame.people[at * PERSON + 3];
      const colour = frame.isCrowd ? PALETTES[display.palette][shadeOf(frame.people[at * PERSON + 1])] : NODE;
      dot(pen, spot.x, spot.y, isNewton ? Math.max(radius, 5) : radius, isNewton ? "#fff" : colour);
      const inside = radius >= 8;
      if (display.ids && !frame.isCrowd) write(pen, frame.people[at * PERSON], spot.x, spot.y - (inside ? 0 : radius + 7), inside ? "#10202e" : PALE, "center");
    });
  if (frame.isCrowd) drawPeople();
  if (display.arrows) drawLinks(pen, links, spots, radius, selected);
  if (hasFans) drawFans(pen, frame, spots, display, reach, Math.max(1.3, Math.min(5, 18 / Math.sqrt(count))) * display.theorySize);
  if (!frame.isCrowd) drawPeople();
  if (selected !== undefined) {
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2 });
    pen.beginPath();
    pen.arc(spots[selected].x, spots[selected].y, radius + 4, 0, 2 * Math.PI);
    pen.stroke();
    pen.lineWidth = 1;
  }
  if (!count) write(pen, "Nobody is left. With arrivals, the field can regrow.", width / 2, height / 2 - 20, PALE, "center");
  drawLegend(pen, width, height, frame, display);
  return spots;
}
