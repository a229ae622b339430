// Tells the recorder of each timer that typing sets, of what a script copies, and of a script that
// reads the selection. Only the page's own world can see those, so this file runs there, and only
// while recording. It declares nothing that the page could see.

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

for (const name of ['toString', 'getRangeAt', 'anchorOffset']) {
  const property = Object.getOwnPropertyDescriptor(Selection.prototype, name);
  const reader = new Proxy(property?.get ?? property?.value, {
    apply(read, selection, args) {
      const answer = Reflect.apply(read, selection, args);
      if (selection.type === 'Range') dispatchEvent(new CustomEvent('retread-selection'));
      return answer;
    },
  });
  const replacement = property?.get ? { get: reader } : { value: reader };
  Object.defineProperty(Selection.prototype, name, replacement);
}
