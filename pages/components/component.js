// What all components share: their words, and gestures that are kept until the page has seen them.

class Component {
  constructor(root) {
    Object.assign(this, { root, sender: Math.random().toString(36).slice(2), sent: 0, outbox: [] });
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  get focused() {
    return this.root.getRootNode().activeElement;
  }

  report(gesture) {
    this.outbox.push({ ...gesture, number: ++this.sent });
    this.send({ sender: this.sender, gestures: [...this.outbox] });
  }

  receive({ seen, words, ...data }, send) {
    const hadUnseen = this.outbox.length > 0;
    if (seen.sender === this.sender) this.outbox = this.outbox.filter(({ number }) => number > seen.number);
    Object.assign(this, { send, words });
    const text = JSON.stringify([data, words]);
    if (text === this.received && !hadUnseen) return;
    this.received = text;
    for (const element of this.root.querySelectorAll("[data-word]")) element.textContent = words[element.dataset.word];
    for (const element of this.root.querySelectorAll("[data-label]")) {
      element.setAttribute("aria-label", words[element.dataset.label]);
      if (element.matches("button")) element.title = words[element.dataset.label];
    }
    this.update(data);
  }

  // Call `draw` whenever the component's width or the window's height changes.
  onResize(draw) {
    let size;
    const check = () => {
      const now = String([this.root.clientWidth, innerHeight]);
      if (now !== size && this.data && this.root.clientWidth) draw();
      size = now;
    };
    new ResizeObserver(check).observe(this.root);
  }
}

// Each component's script adds its class here, under the component's name.
const CLASSES = {};

// Draw a component with the data that Streamlit has for it. Its first drawing sets up its markup.
function show({ name, parentElement, data, setStateValue }) {
  const kind = name.replace("gainly_", "");
  if (!parentElement.querySelector(".gainly")) {
    const template = html("template");
    template.innerHTML = MARKUP[kind];
    parentElement.append(html("style", {}, STYLES.shared, STYLES[kind]), template.content);
  }
  const root = parentElement.querySelector(".gainly");
  root.component ??= new CLASSES[kind](root);
  root.component.receive(data, (outbox) => setStateValue("outbox", outbox));
}
