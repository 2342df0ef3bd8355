// What all components share: their words, and gestures that are kept until the page has seen them.

// A subclass defines `update(data)`, which keeps the data in `this.data` and draws it. mount.py is the other side.
class Component {
  constructor(root) {
    this.root = root;
    this.sender = Math.random().toString(36).slice(2); // tells this instance's gestures from an earlier one's
    this.sent = 0; // the number of the last gesture
    this.outbox = []; // the gestures that the server has not acknowledged
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  // The element that has the focus in the shadow DOM of this component, or null.
  get focused() {
    return this.root.getRootNode().activeElement;
  }

  // Send a gesture to the server, along with all those that it has not acknowledged.
  report(gesture) {
    this.sent += 1;
    this.outbox.push({ ...gesture, number: this.sent });
    this.send({ sender: this.sender, gestures: [...this.outbox] });
  }

  // Take in what the server sent: the last gesture that it has `seen`, the translated `words` and the data.
  // Unchanged data is drawn again only after a gesture, which the server may have refused.
  receive({ seen, words, ...data }, send) {
    const hadUnseen = this.outbox.length > 0;
    if (seen.sender === this.sender) this.outbox = this.outbox.filter(({ number }) => number > seen.number);
    this.send = send;
    this.words = words;
    const json = JSON.stringify([data, words]);
    if (json === this.lastReceived && !hadUnseen) return;
    this.lastReceived = json;
    this.fillInWords();
    this.update(data);
  }

  // In the markup, `data-word` names an element's text, and `data-label` its name for screen readers.
  fillInWords() {
    const { root, words } = this;
    for (const element of root.querySelectorAll("[data-word]")) element.textContent = words[element.dataset.word];
    for (const element of root.querySelectorAll("[data-label]")) {
      element.setAttribute("aria-label", words[element.dataset.label]);
      if (element.matches("button")) element.title = words[element.dataset.label];
    }
  }

  // Call `draw` whenever the component's width or the window's height changes.
  onResize(draw) {
    let lastSize;
    const check = () => {
      const size = String([this.root.clientWidth, innerHeight]);
      if (size !== lastSize && this.data && this.root.clientWidth) draw();
      lastSize = size;
    };
    new ResizeObserver(check).observe(this.root);
  }
}

// Each component's script adds its class here, under the component's name.
const CLASSES = {};

// Draw a component with the data that Streamlit has for it. Its first drawing sets up its markup.
// library.py defines MARKUP and STYLES.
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
