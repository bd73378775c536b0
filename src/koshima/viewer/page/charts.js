// The plots beside the stage.
const BINS = 20;
const MOST_LEADING = 7;

// The least of 1, 2, 5, 10, 20, … that reaches `value`.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((multiple) => multiple * power >= value);
}

function axes(canvas, title, xEnd, xName, yEnd) {
  const { pen, width, height } = prepared(canvas, "#fff");
  const [left, right, top, bottom] = [36, width - 20, 28, height - 34];
  const x = (value) => left + ((right - left) * value) / xEnd;
  const y = (value) => bottom - ((bottom - top) * value) / yEnd;
  const text = (value) => value.toLocaleString("en", { notation: value >= 1e4 ? "compact" : "standard", maximumFractionDigits: 3 });
  pen.strokeStyle = "#e3e8ec";
  for (let part = 0; part <= 5; part++) {
    line(pen, left, y((yEnd * part) / 5), right, y((yEnd * part) / 5));
    if (height > 150 || part % 5 === 0) write(pen, text((yEnd * part) / 5), left - 5, y((yEnd * part) / 5), QUIET, "right");
    if (width > 250 || part % 5 === 0) write(pen, text((xEnd * part) / 5), x((xEnd * part) / 5), bottom + 11, QUIET, "center");
  }
  write(pen, xName, (left + right) / 2, height - 9, QUIET, "center");
  pen.font = `600 12px ${FONT}`;
  write(pen, title, 8, 12, INK);
  pen.font = `11px ${FONT}`;
  return { pen, x, y, right };
}

function trace({ pen, x, y }, points, valueOf, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.beginPath();
  let isDown = false;
  for (const point of points) {
    const value = valueOf(point);
    if (value !== undefined) pen[isDown ? "lineTo" : "moveTo"](x(point.tick), y(value));
    isDown = value !== undefined;
  }
  pen.stroke();
}

const lastTick = (frame) => roundUp(Math.max(frame.tick, 50));

function drawHistogram(canvas, frame) {
  const counts = new Array(BINS).fill(0);
  for (let at = 1; at < frame.people.length; at += PERSON) counts[Math.min(BINS - 1, Math.floor(frame.people[at] * BINS))]++;
  const { pen, x, y } = axes(canvas, "Researchers, by accuracy", 1, "accuracy", roundUp(Math.max(5, ...counts)));
  pen.fillStyle = BLUE;
  counts.forEach((count, bin) => pen.fillRect(x(bin / BINS), y(count), x(1 / BINS) - x(0) - 1, y(0) - y(count)));
}

function drawAccuracy(canvas, frame, mode) {
  if (mode === "histogram") return drawHistogram(canvas, frame);
  const isMean = mode === "mean";
  const some = Object.keys(frame.points.at(-1).lines).length;
  const title = isMean ? "Mean accuracy" : some < frame.measures.researchers ? `Accuracy of ${some} of the researchers` : "Each one's accuracy";
  const plot = axes(canvas, title, lastTick(frame), "tick", 1);
  if (isMean) return trace(plot, [...frame.points, { tick: frame.tick, ...frame.measures }], (point) => point.accuracy, BLUE, 2);
  Object.assign(plot.pen, { strokeStyle: "#1f6fb277" });
  plot.pen.beginPath();
  frame.points.slice(1).forEach((point, at) => {
    for (const [who, accuracy] of Object.entries(point.lines)) {
      const before = frame.points[at];
      if (!(who in before.lines)) continue;
      plot.pen.moveTo(plot.x(before.tick), plot.y(before.lines[who]));
      plot.pen.lineTo(plot.x(point.tick), plot.y(accuracy));
    }
  });
  plot.pen.stroke();
  trace(plot, frame.points, (point) => point.lines[frame.inspected?.researcher], "#d55e00", 2);
}

function drawLeading(canvas, frame, palette) {
  const peaks = new Map();
  for (const { tick, leading } of frame.points) {
    for (const theory in leading) {
      const [chance, share] = leading[theory];
      if (share > (peaks.get(theory)?.share ?? 0)) peaks.set(theory, { theory, chance, share, tick });
    }
  }
  const shown = [...peaks.values()].sort((a, b) => b.share - a.share).slice(0, MOST_LEADING);
  const plot = axes(canvas, canvas.clientWidth > 250 ? "Leading theories' share of draws" : "Leading theories", lastTick(frame), "tick", roundUp(Math.max(0.01, shown[0]?.share ?? 1)));
  for (const { theory, chance } of shown.toReversed()) {
    trace(plot, frame.points, (point) => point.leading[theory]?.[1], "#00000055", 3.4);
    trace(plot, frame.points, (point) => point.leading[theory]?.[1], palette[shadeOf(chance)], 2);
  }
  const taken = [];
  for (const { chance, share, tick } of shown) {
    const [x, y] = [Math.max(62, Math.min(plot.x(tick), plot.right - 10)), Math.max(32, plot.y(share) - 8)];
    if (taken.some(([otherX, otherY]) => Math.abs(otherX - x) < 46 && Math.abs(otherY - y) < 12)) continue;
    taken.push([x, y]);
    Object.assign(plot.pen, { strokeStyle: "#fff", lineWidth: 3, textAlign: "center" });
    plot.pen.strokeText(`p ${chance.toFixed(2)}`, x, y);
    write(plot.pen, `p ${chance.toFixed(2)}`, x, y, INK, "center");
  }
}

function drawDensity(canvas, density, palette) {
  const { pen, width, height } = prepared(canvas, "#fff");
  const [most, bar] = [Math.max(...density), width / density.length];
  density.forEach((mass, at) => {
    pen.fillStyle = palette[shadeOf((at + 0.5) / density.length)];
    pen.fillRect(at * bar, height - 15, bar - 1, (-(height - 19) * mass) / most);
  });
  write(pen, "0", 1, height - 6, QUIET);
  write(pen, "a new theory's p", width / 2, height - 6, QUIET, "center");
  write(pen, "1", width - 1, height - 6, QUIET, "right");
}
