// The page's connection, which a test can cut.
WebSocket = class extends WebSocket {
  constructor(address, protocols) {
    window.socket = super(address, window.forgetsItsSession ? protocols.slice(0, 2) : protocols);
  }

  send(request) {
    super.send((window.lastRequest = request));
    if (window.closesAfterSending) setTimeout(() => this.close(), 20);
    window.closesAfterSending = false;
  }
};
