// A category's values from low to high. A value is dragged to its place, or moved there with the arrow keys.

class OrderEditor extends Component {
  update(data) {
    if (data.column !== this.data?.column || !(this.outbox.length || this.dragged)) this.order = [...data.order];
    this.data = data;
    this.draw();
  }

  place(label, position) {
    const others = this.order.filter((other) => other !== label);
    this.order = others.toSpliced(clamp(position, 0, others.length), 0, label);
    this.draw();
  }

  commit() {
    this.dragged = undefined;
    this.report({ column: this.data.column, order: this.order });
    this.draw();
  }

  drag(press, label) {
    const move = ({ clientX, clientY }) => {
      const under = this.root.getRootNode().elementFromPoint(clientX, clientY)?.label;
      this.dragged = label;
      if (under !== undefined) this.place(label, this.order.indexOf(under));
    };
    followDrag(press, { move, drop: () => this.commit(), cancel: () => this.commit() });
  }

  value(label, position) {
    const button = Object.assign(html("button", { class: label === this.dragged ? "moving" : "" }, label), { label });
    button.onpointerdown = (press) => press.button || this.drag(press, label);
    button.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.place(label, position + step);
      this.commit();
    };
    return button;
  }

  draw() {
    const focused = this.root.contains(this.focused) ? this.focused.label : undefined;
    const buttons = this.order.map((label, position) => this.value(label, position));
    this.find(".values").replaceChildren(...buttons);
    buttons.find((button) => button.label === focused)?.focus({ preventScroll: true });
  }
}

CLASSES.order = OrderEditor;
