// A category's values from low to high. A value is dragged to its place, or moved there with the arrow keys.

class OrderEditor extends Component {
  update(data) {
    // The order on screen is ahead of the server's while a gesture is under way or not yet acknowledged.
    const isAhead = this.outbox.length > 0 || this.dragged;
    if (data.column !== this.data?.column || !isAhead) this.order = [...data.order];
    this.data = data;
    this.draw();
  }

  moveValue(label, position) {
    const others = this.order.filter((other) => other !== label);
    this.order = others.toSpliced(clamp(position, 0, others.length), 0, label);
    this.draw();
  }

  // End the gesture, and report the new order.
  commit() {
    this.dragged = undefined;
    this.report({ column: this.data.column, order: this.order });
    this.draw();
  }

  followValue(press, label) {
    const move = ({ clientX, clientY }) => {
      const labelUnderPointer = this.root.getRootNode().elementFromPoint(clientX, clientY)?.label;
      this.dragged = label;
      if (labelUnderPointer !== undefined) this.moveValue(label, this.order.indexOf(labelUnderPointer));
    };
    followDrag(press, { move, drop: () => this.commit(), cancel: () => this.commit() });
  }

  valueButton(label, position) {
    const button = html("button", { class: label === this.dragged ? "moving" : "" }, label);
    button.label = label;
    button.onpointerdown = (press) => {
      if (press.button === PRIMARY_BUTTON) this.followValue(press, label);
    };
    button.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      this.moveValue(label, position + step);
      this.commit();
    };
    return button;
  }

  draw() {
    const focusedLabel = this.root.contains(this.focused) ? this.focused.label : undefined;
    const buttons = this.order.map((label, position) => this.valueButton(label, position));
    this.find(".values").replaceChildren(...buttons);
    buttons.find((button) => button.label === focusedLabel)?.focus({ preventScroll: true });
  }
}

CLASSES.order = OrderEditor;
