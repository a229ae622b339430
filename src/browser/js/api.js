// What Rust may call; `dom/calls.rs` has each function's types. It lives in the isolated world, so
// the page can't see it.

/**
 * A function that looks a target up, made to wait for Rust's answers about rows.
 * @param {Function} search
 */
const deciding =
  (search) =>
  (/** @type {unknown[]} */ ...parameters) =>
    withDecisions(() => search(...parameters));

/**
 * As text with no empty facts, a large page crosses the protocol several times faster.
 * @param {Query | null} within
 * @param {Detail} detail
 */
function snapshotAsText(within, detail) {
  return JSON.stringify(snapshot(within, detail), (name, value) => {
    // An empty `dialog` is one with no title.
    if (value === false || (value === '' && name !== 'dialog')) return undefined;
    return typeof value === 'string' ? value.toWellFormed() : value;
  });
}

/**
 * Half of a surrogate pair would be written as an escape that a JSON parser refuses.
 * @param {unknown} answer
 */
const wellFormedJson = (answer) =>
  JSON.stringify(answer, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value));

/** @param {Element} owner */
function frameLabel(owner) {
  const title = tidy(attribute(owner, 'title') || attribute(owner, 'aria-label'));
  const name = [attribute(owner, 'name'), attribute(owner, 'id')].find(isDurable);
  const path = URL.parse(attribute(owner, 'src') || 'about:', location.href)?.pathname;
  return cut(title || name || path || 'frame', LONGEST_LABEL);
}

/** @param {HTMLIFrameElement} owner */
function framePosition(owner) {
  const children = Array.from({ length: window.length }, (_, index) => window[index]);
  return children.findIndex((child) => child === owner.contentWindow) + 1;
}

/** @param {Element} owner */
function frameCorner(owner) {
  if (!isRendered(owner)) return null;
  const { x, y } = owner.getBoundingClientRect();
  return [Math.round(x + owner.clientLeft), Math.round(y + owner.clientTop)];
}

/**
 * Reads a byte of each file, since the browser reports a size even for one that it can't see.
 * @param {HTMLInputElement} input
 */
function fileSizes(input) {
  const sizeOf = (/** @type {File} */ file) =>
    file
      .slice(0, 1)
      .arrayBuffer()
      .then(
        () => file.size,
        () => null,
      );
  return Promise.all([...(input.files ?? [])].map(sizeOf));
}

/**
 * A blob's bytes as a data address.
 * @param {string} address
 */
async function readBlob(address) {
  const blob = await (await fetch(address)).blob();
  const reader = new FileReader();
  await new Promise((done) => {
    reader.onloadend = done;
    reader.readAsDataURL(blob);
  });
  return reader.result;
}

/** @type {Record<string, Function>} */
const api = {
  // Finding elements.
  locate,
  scrollToFind,
  scrollAcrossToFind,
  findsElement: deciding(findsElement),
  learnDecorations,
  countOf: deciding(countOf),
  matchesOf: deciding((/** @type {Query} */ query) => lookUp(query).found.map(numberOf)),
  dropPoint: deciding(dropPoint),
  focused: () => numberOf(focusedElement() ?? document.documentElement),
  body: () => numberOf(document.body ?? document.documentElement),

  // Describing the page.
  snapshot: deciding(snapshotAsText),
  describe: deciding((/** @type {number} */ node) => describe(liveElement(node))),
  pageStatus,
  redLines,
  shortLabels,
  pageFacts,
  describeChallenge,
  formState,
  openersOf,
  describeCover,
  selectOffering,
  wasTypedIn: (/** @type {number} */ node) => holds(liveElement(node), lastFilled),
  describeLists,
  origin: () => globalThis.origin,
  title: () => document.title.toWellFormed(),
  readyState: () => document.readyState,

  reattach() {
    restoreListeners();
    watchRoot(document);
    callChangeListeners();
  },

  // Waiting.
  changesAfterFrame: () => nextFrame().then(describeChanges),
  timersRan,
  editorMirrored,
  becomesChecked,

  // Reading.
  readElement,
  typedValue,
  readAttribute,
  readRows: (/** @type {number} */ node) => wellFormedJson(readRows(node)),
  readBlob,
  showOnlyFrame,
  documentHeight: () => document.documentElement.scrollHeight,
  takeBackChanges,
  endPrinting,

  // Loops.
  hasRow,
  listItems: deciding((/** @type {Query} */ items) => wellFormedJson(listItems(items))),
  scrollOn: deciding(scrollOn),
  describePager: deciding(describePager),

  // The later parts of an input.
  armForNextKey,
  armForSecondClick,
  wasCutShort,
  putCaret,
  endsOfWords,
  hasSelected: (/** @type {string} */ words) => fold(String(getSelection())) === fold(words),
  suggestionNamed,

  // Changing controls that take no real input.
  selectOptions,
  undoSelection,
  keysToOption,
  setValue,
  disarm,
  announceFocus,
  leaveField,
  codeBoxes: (/** @type {number} */ node) => codeBoxes(liveElement(node)).map(numberOf),
  keypadKeys,

  // Profiles.
  readStorage,
  fillStorage,
  clearStorage,

  // Handles, for the protocol's own commands.
  element: liveElement,
  noteListener,
  lineage: (/** @type {number} */ node) => [...lineage(liveElement(node)), document],
  possibleHosts,
  adoptRoot,
  fileSizes,
  detachedFileInput: () =>
    Object.assign(document.createElement('input'), { type: 'file', multiple: true }),

  // The frames inside this one.
  frameLabel,
  framePosition,
  frameCorner,
  frameIsNotice,
  throughFrame,

  // Screenshots.
  maskableTexts,
  maskSecrets,
  highlight,
  pointOut,
  removeMasks,
  showBadges,
  markSecret(/** @type {number} */ node) {
    secretFields.add(liveElement(node));
  },

  // For agents.
  outline,
  itemAt,
  itemInFocus,
  itemsMatching: deciding(itemsMatching),
  readableText,
  compressedHtml,
  isAlive: (/** @type {number} */ id, /** @type {number} */ node) =>
    id === documentId && !!elementOf(node)?.isConnected,
};
Reflect.set(globalThis, 'retread', api);
