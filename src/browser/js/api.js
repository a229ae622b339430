// What Rust may call. It lives in the isolated world, so the page can't see it.

/** @type {Record<string, Function>} */
const api = {
  adoptRoot,
  becomesChecked,
  chooseOptions,
  compressedHtml,
  countOf,
  describeCover,
  destinationOf,
  disarm,
  editorMirrored,
  itemAt,
  itemInFocus,
  itemsMatching,
  listItems,
  locate,
  maskSecrets,
  nextPage,
  openersOf,
  outline,
  possibleHosts,
  readableText,
  readAttribute,
  readElement,
  readRecords,
  scrollOn,
  seek,
  setValue,
  showBadges,
  signs,
  throughFrame,
  timersRan,
  typedValue,
  unmaskSecrets,
  element: liveElement,
  // As text with no empty facts, a large page crosses the protocol several times faster.
  snapshot: (/** @type {Query | null} */ within, /** @type {boolean} */ lean) =>
    JSON.stringify(snapshot(within, lean), (key, value) =>
      value === false || (value === '' && key !== 'dialog')
        ? undefined
        : (value?.toWellFormed?.() ?? value),
    ),
  describe: (/** @type {number} */ node) => describe(liveElement(node)),
  lineage: (/** @type {number} */ node) => [...lineage(liveElement(node)), document],
  codeBoxes: (/** @type {number} */ node) => codeBoxes(liveElement(node)).map(numberOf),
  markSecret: (/** @type {number} */ node) => {
    secretFields.add(liveElement(node));
  },
  isAlive: (/** @type {number} */ id, /** @type {number} */ node) =>
    id === documentId && !!elementOf(node)?.isConnected,
  trialInput: () =>
    Object.assign(document.createElement('input'), { type: 'file', multiple: true }),
  readableSizes: (/** @type {HTMLInputElement} */ input) =>
    Promise.all(
      [...(input.files ?? [])].map((file) =>
        file
          .slice(0, 1)
          .arrayBuffer()
          .then(
            () => file.size,
            () => -1,
          ),
      ),
    ),
  body: () => numberOf(document.body ?? document.documentElement),
  origin: () => globalThis.origin,
  readyState: () => document.readyState,
  frameCorner(/** @type {Element} */ owner) {
    const { x, y } = owner.getBoundingClientRect();
    return isRendered(owner) ? [x + owner.clientLeft, y + owner.clientTop].map(Math.round) : null;
  },
  hasRow: (/** @type {RowLocator} */ { node, cells, address }) =>
    location.href === address && hasKey(elementOf(node), cells),
  framePlace: (/** @type {HTMLIFrameElement} */ owner) =>
    Array.from({ length: window.length }, (_, index) => window[index]).findIndex(
      (frame) => frame === owner.contentWindow,
    ) + 1,
  highlight(/** @type {number} */ node) {
    const outline = { outline: '3px solid #e8590c', outlineOffset: '2px' };
    masks.push(liveElement(node).animate([outline, outline], { duration: 1, fill: 'both' }));
  },
  focused: () => numberOf(focusedElement() ?? document.documentElement),
  frameLabel: (/** @type {Element} */ owner) =>
    cut(
      tidy(attribute(owner, 'title') || attribute(owner, 'aria-label')) ||
        [attribute(owner, 'name'), attribute(owner, 'id')].find(isDurable) ||
        (URL.parse(attribute(owner, 'src') || 'about:', location.href)?.pathname ?? '') ||
        'frame',
      LONGEST_LABEL,
    ),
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
    await new Promise((done) => {
      reader.onloadend = done;
      reader.readAsDataURL(blob);
    });
    return reader.result;
  },
};
Reflect.set(globalThis, 'retread', api);
