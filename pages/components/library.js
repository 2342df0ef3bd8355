// The end of the library: offer `show` to the components on the page. See library.py.
window.showGainlyComponent = show;
dispatchEvent(new Event("gainly-library"));

export default ({ setTriggerValue }) => onReconnection(() => setTriggerValue("reconnected", true));
