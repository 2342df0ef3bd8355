// The page's connection, which a test can cut.
WebSocket = class extends WebSocket {
  constructor(address, protocols) {
    window.socket = super(address, protocols);
  }

  send(request) {
    super.send((window.lastRequest = request));
    if (window.closesAfterSending) setTimeout(() => this.close(), 20);
    window.closesAfterSending = false;
  }
};

window.askInANewSession = (request) => {
  const other = new WebSocket(window.socket.url, ["streamlit"]);
  other.onopen = () => other.send(new Uint8Array(request));
};
