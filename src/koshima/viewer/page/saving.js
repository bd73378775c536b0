// What the browser saves to a file.

function download(name, blob) {
  const link = make("a", { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}

function exportPicture(area, panes) {
  const [box, ratio] = [area.getBoundingClientRect(), devicePixelRatio];
  const picture = make("canvas", { width: box.width * ratio, height: box.height * ratio });
  const pen = picture.getContext("2d");
  pen.scale(ratio, ratio);
  Object.assign(pen, { fillStyle: "#fff", font: `13px ${FONT}`, textBaseline: "middle" });
  pen.fillRect(0, 0, box.width, box.height);
  for (const { element, stage, accuracy, leading, title, frame } of panes) {
    const caption = `${title.textContent}; tick ${whole(frame.tick)}; accuracy ${frame.measures.accuracy.toFixed(3)}`;
    write(pen, caption, element.getBoundingClientRect().left - box.left + 8, 14, INK);
    for (const canvas of [stage, accuracy, leading]) {
      const { left, top, width, height } = canvas.getBoundingClientRect();
      pen.drawImage(canvas, left - box.left, top - box.top, width, height);
    }
  }
  picture.toBlob((blob) => download("urns.png", blob));
}
