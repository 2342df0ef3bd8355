// The buttons that start and end Present, and the keys of a presenter's clicker. frame/presenting.py does the rest.

const CLICKER_COMMANDS = { PageDown: "on", ArrowRight: "on", PageUp: "back", ArrowLeft: "back", Escape: "stop" };
const TYPED_IN = 'input:not([type="checkbox"]), textarea, select'; // These need the arrow keys themselves,
const OPENED = '[role="dialog"], [role="listbox"], [aria-expanded="true"][role="combobox"]'; // and these Esc too.

// Each page has a presenter of its own, and for a moment between two pages there is none. So the commands wait
// here, and go to the server one at a time: each may lead to the page that has to take the next.
const waitingCommands = [];
let latestPresenter = null;

function queueCommand(name) {
  if (name === "stop") waitingCommands.length = 0;
  if (name === "stop" && document.fullscreenElement) document.exitFullscreen();
  waitingCommands.push(name);
  latestPresenter.sendNextCommand();
}

// The latest presenter's data, for as long as the server presents. presenting.css sets this variable.
function presentingData() {
  const isPresenting = getComputedStyle(document.documentElement).getPropertyValue("--present-zoom");
  return isPresenting ? latestPresenter?.data : null;
}

function onClickerKey(event) {
  const command = CLICKER_COMMANDS[event.key];
  const data = command && presentingData();
  const isModified = event.shiftKey || event.ctrlKey || event.altKey || event.metaKey;
  if (!command || isModified || !data?.isPresenting || !(data.hasSteps || command === "stop")) return;
  const isIn = (selector) => event.composedPath().some((element) => element.matches?.(selector));
  const isArrowOfAControl = event.key.startsWith("Arrow") && data.showsControls && isIn(`${TYPED_IN}, [role="slider"]`);
  if (isIn(OPENED) || isArrowOfAControl) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat) queueCommand(command);
}

addEventListener("keydown", onClickerKey, true);
addEventListener("resize", () => latestPresenter?.reportZoom());
addEventListener("fullscreenchange", () => {
  if (!document.fullscreenElement && presentingData()?.isPresenting) queueCommand("stop");
});

class Presenter extends Component {
  constructor(root) {
    super(root);
    // A button's `data-do` in presenter.html names its command.
    root.onclick = ({ target }) => {
      if (!target.dataset.do) return;
      if (target.dataset.do === "start") fillTheScreen();
      latestPresenter = this;
      queueCommand(target.dataset.do);
    };
  }

  update(data) {
    this.data = data;
    const isLeftFromBefore = !data.isPresenting && latestPresenter?.data.isPresenting && latestPresenter.root.isConnected;
    if (!isLeftFromBefore) latestPresenter = this;
    for (const button of this.root.querySelectorAll("button")) {
      button.hidden = button.matches(".inside") !== data.isPresenting || (button.matches(".stepping") && !data.hasSteps);
    }
    this.find("[data-do=on]").hidden ||= !data.canGoOn;
    this.find("[data-do=controls]").setAttribute("aria-pressed", data.showsControls);
    this.sendNextCommand();
    this.reportZoom();
  }

  get isReady() {
    return this === latestPresenter && this.root.isConnected && !this.outbox.length;
  }

  sendNextCommand() {
    if (this.isReady && waitingCommands.length) this.report({ kind: waitingCommands.shift() });
  }

  // The server must know how far the page is enlarged, to set the text of charts.
  reportZoom() {
    const zoom = Math.round(100 * zoomOf(this.root)) / 100;
    if (this.isReady && this.data.isPresenting && zoom !== this.data.zoom) this.report({ kind: "zoom", zoom });
  }
}

CLASSES.presenter = Presenter;
