// Tells the recorder of each timer that typing sets. Only the page's own world can see one, so this file runs there, and only while recording.

window.setTimeout = new Proxy(window.setTimeout, {
  apply(original, self, given) {
    const cause = Reflect.get(window, 'event');
    if (
      cause?.isTrusted &&
      /^(input|change|keydown|keyup)$/.test(cause.type) &&
      typeof given[1] === 'number'
    ) {
      dispatchEvent(new CustomEvent('retread-timer', { detail: given[1] }));
    }
    return Reflect.apply(original, self, given);
  },
});
