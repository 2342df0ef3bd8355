// The buttons that start and end Present, and the keys of a presenter's clicker. frame/presenting.py does the rest.

const CLICKER_COMMANDS = { PageDown: "on", ArrowRight: "on", PageUp: "back", ArrowLeft: "back", Escape: "stop" };
// These need the arrow keys themselves.
const TAKES_ARROWS = 'input:not([type="checkbox"]), textarea, select, [role="slider"], [role="dialog"], [role="listbox"]';

class Presenter extends Component {
  constructor(root) {
    super(root);
    root.onclick = (event) => this.runCommand(event.target.dataset.do);
    this.listen("keydown", (event) => this.onKey(event));
    this.listen("fullscreenchange", () => document.fullscreenElement || this.runCommand("stop"));
    this.listen("resize", () => this.reportZoom());
  }

  // The server must know how far the page is enlarged, to set the text of charts.
  reportZoom() {
    const zoom = Math.round(100 * zoomOf(this.root)) / 100;
    const isNews = this.data?.isPresenting && zoom !== this.data.zoom && !this.outbox.length;
    if (isNews) this.report({ kind: "zoom", zoom });
  }

  // Listen to the whole window, for as long as this presenter is on the page.
  listen(type, listener) {
    const listening = new AbortController();
    const whileOnThePage = (event) => (this.root.isConnected ? listener(event) : listening.abort());
    addEventListener(type, whileOnThePage, { capture: true, signal: listening.signal });
  }

  update(data) {
    this.data = data;
    for (const button of this.root.querySelectorAll("button")) {
      button.hidden = button.matches(".inside") !== data.isPresenting || (button.matches(".stepping") && !data.hasSteps);
    }
    this.find("[data-do=on]").hidden ||= !data.canGoOn;
    this.find("[data-do=controls]").setAttribute("aria-pressed", data.showsControls);
    this.reportZoom();
  }

  onKey(event) {
    const command = CLICKER_COMMANDS[event.key];
    const isModified = event.shiftKey || event.ctrlKey || event.altKey || event.metaKey;
    if (!command || isModified || !this.data?.isPresenting) return;
    if (command !== "stop" && !this.data.hasSteps) return;
    const isInControl = event.composedPath().some((element) => element.matches?.(TAKES_ARROWS));
    if (isInControl && !event.key.startsWith("Page")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) this.runCommand(command);
  }

  // Do what the button with this `data-do` in presenter.html stands for.
  runCommand(name) {
    if (!name || (name === "stop" && !this.data?.isPresenting)) return;
    if (name === "start") fillTheScreen();
    if (name === "stop" && document.fullscreenElement) document.exitFullscreen();
    this.report({ kind: name });
  }
}

CLASSES.presenter = Presenter;
