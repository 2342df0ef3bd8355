// The page's connection, which a test can cut.
WebSocket = class extends WebSocket {
  send(request) {
    super.send(request);
    if (window.closesAfterSending) setTimeout(() => this.close(), 20);
    window.closesAfterSending = false;
  }
};
