// What Rust may call. It lives in the isolated world, so the page can't see it.

/** @type {Record<string, Function>} */
const api = {
  adoptRoot,
  becomesChecked,
  chooseOptions,
  describeCover,
  destinationOf,
  disarm,
  editorMirrored,
  locate,
  maskSecrets,
  openersOf,
  possibleHosts,
  readElement,
  seek,
  setValue,
  signs,
  snapshot,
  throughFrame,
  typedValue,
  unmaskSecrets,
  element: liveElement,
  describe: (/** @type {number} */ node) => describe(liveElement(node)),
  lineage: (/** @type {number} */ node) => [...lineage(liveElement(node)), document],
  codeBoxes: (/** @type {number} */ node) => codeBoxes(liveElement(node)).map(numberOf),
  markSecret: (/** @type {number} */ node) => { secretFields.add(liveElement(node)); },
  focused: () => numberOf(focusedElement() ?? document.documentElement),
  frameLabel: (/** @type {Element} */ owner) => cut(tidy(attribute(owner, 'title') || attribute(owner, 'aria-label'))
    || [attribute(owner, 'name'), attribute(owner, 'id')].find(isDurable) || (URL.parse(attribute(owner, 'src') || 'about:', location.href)?.pathname ?? '') || 'frame', LONGEST_LABEL),
  /** Lets queued work run, such as the rendering of a reply that has just arrived. */
  async drain() {
    await nextFrame();
    return { quiet_ms: quietFor(), changed: changes.count > 0 };
  },
  storeLocally(/** @type {[string, string][]} */ items) {
    for (const [name, value] of items) localStorage.setItem(name, value);
  },
  /** A blob's bytes as a data address. @param {string} address */
  async readBlob(address) {
    const blob = await (await fetch(address)).blob();
    const reader = new FileReader();
    await new Promise((done) => { reader.onloadend = done; reader.readAsDataURL(blob); });
    return reader.result;
  },
};
Reflect.set(globalThis, 'retread', api);
