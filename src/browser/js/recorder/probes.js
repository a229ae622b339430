// Tells the recorder of each timer that typing sets, and of what a script copies. Only the page's
// own world can see those, so this file runs there, and only while recording. It declares nothing
// that the page could see.

window.setTimeout = new Proxy(window.setTimeout, {
  apply(setTimeout, receiver, args) {
    const delay = args[1];
    // The event whose listener is running, if any.
    const event = Reflect.get(window, 'event');
    const isSetByTyping = event?.isTrusted && /^(input|change|keydown|keyup)$/.test(event.type);

    if (isSetByTyping && typeof delay === 'number') {
      dispatchEvent(new CustomEvent('retread-timer', { detail: delay }));
    }
    return Reflect.apply(setTimeout, receiver, args);
  },
});

if (navigator.clipboard) {
  Clipboard.prototype.writeText = new Proxy(Clipboard.prototype.writeText, {
    apply(writeText, receiver, args) {
      dispatchEvent(new CustomEvent('retread-copy', { detail: String(args[0]) }));
      return Reflect.apply(writeText, receiver, args);
    },
  });
}
