// Colours, and small helpers for elements and canvases.
const SHADES = 24;
const INK = "#25303b";
const QUIET = "#66727e";
const BLUE = "#1f6fb2";
const FONT = "system-ui, sans-serif";

function ramp(stops) {
  return Array.from({ length: SHADES }, (_, shade) => {
    const place = (shade / (SHADES - 1)) * (stops.length - 1);
    const from = Math.min(Math.floor(place), stops.length - 2);
    return `rgb(${stops[from].map((start, at) => Math.round(start + (stops[from + 1][at] - start) * (place - from)))})`;
  });
}

const PALETTES = {
  "colour-blind safe": ramp([[126, 50, 200], [214, 80, 125], [248, 149, 64], [245, 240, 70]]),
  "red to green": ramp([[225, 45, 45], [225, 190, 50], [45, 200, 80]]),
};
const GREYS = ramp([[0, 0, 0], [255, 255, 255]]);
const shadeOf = (value) => Math.max(0, Math.min(SHADES - 1, Math.floor(value * SHADES)));
const whole = (value) => Math.round(value).toLocaleString("en");

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// Gives a cleared context in CSS pixels, sharp on any screen.
function prepared(canvas, background) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  if (canvas.width !== Math.round(width * ratio) || canvas.height !== Math.round(height * ratio)) {
    [canvas.width, canvas.height] = [Math.round(width * ratio), Math.round(height * ratio)];
  }
  const pen = canvas.getContext("2d", { alpha: false });
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  Object.assign(pen, { fillStyle: background, globalAlpha: 1, lineWidth: 1, font: `11px ${FONT}`, textBaseline: "middle" });
  pen.fillRect(0, 0, width, height);
  return { pen, width, height };
}

function write(pen, text, x, y, colour, align = "left") {
  Object.assign(pen, { fillStyle: colour, textAlign: align });
  pen.fillText(text, x, y);
}

function line(pen, x0, y0, x1, y1) {
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.lineTo(x1, y1);
  pen.stroke();
}

function dot(pen, x, y, radius, colour) {
  pen.fillStyle = colour;
  if (radius < 2.6) return pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}
