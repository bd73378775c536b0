// Hosts the view in a notebook, through anywidget.
export default {
  render({ model, el }) {
    const name = Math.random().toString(36);
    let waiting = () => {};
    const hear = ({ to, reply }, views) => {
      const arrays = views.map((view) => view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength));
      if (to === name) waiting({ reply, arrays });
    };
    model.on("msg:custom", hear);
    const ask = (request) =>
      new Promise((resolve) => {
        waiting = resolve;
        model.send({ from: name, request });
      });
    const view = mount(el, ask, el);
    return () => {
      model.off("msg:custom", hear);
      view.stop("");
    };
  },
};
