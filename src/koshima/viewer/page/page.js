// Hosts the view in a tab of its own, over a WebSocket.
import { mount } from "./view.js";

const socket = new WebSocket(`ws://${location.host}/socket`);
socket.binaryType = "arraybuffer";
const opened = new Promise((resolve) => socket.addEventListener("open", resolve));

function unframed(bytes) {
  const parts = [];
  for (let at = 0; at < bytes.byteLength; ) {
    const end = at + 4 + new DataView(bytes).getUint32(at, true);
    parts.push(bytes.slice(at + 4, end));
    at = end;
  }
  return { reply: JSON.parse(new TextDecoder().decode(parts[0])), arrays: parts.slice(1) };
}

async function ask(request) {
  await opened;
  socket.send(request);
  return new Promise((resolve) => (socket.onmessage = (event) => resolve(unframed(event.data))));
}

const view = mount(document.body, ask, document);
socket.onclose = (event) => view.stop(event.reason || "The server has stopped. Start it again, and reload this page.");
