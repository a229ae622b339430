// When the page last changed, leaving out the parts that change all the time.

/** A node that has changed this often with no input in between is a clock or a ticker. */
const CHANGES_OF_TICKER = 4;
/**
 * Scripts that add a page's listeners have run by DOMContentLoaded. But a stalled script must not
 * hold up a run for ever, so after this long the page counts as parsed.
 */
const LONGEST_LOAD_MS = 5000;

/** A page that has grown this recently may be in the middle of drawing something. */
const GROWING_WITHIN_MS = 400;

const changes = {
  /** When something other than a ticker last changed. */
  last: performance.now(),
  /** When anything last changed, a ticker too. */
  lastOfAll: performance.now(),
  /** When it last got more elements for the second time running, as a list drawn in pieces does. */
  grewAt: -Infinity,
  /** How often it has changed since the last input. */
  count: 0,
  /** How often the observer has reported. */
  batches: 0,
  /** How many inputs there have been. */
  inputs: 0,
  /**
   * How often each node has changed, and what `inputs` was at the last time.
   * @type {WeakMap<Node, { times: number, inputs: number }>}
   */
  tallies: new WeakMap(),
  /**
   * Called at every change, a ticker's too.
   * @type {Set<() => void>}
   */
  listeners: new Set(),
  /**
   * The document and shadow roots that are observed.
   * @type {WeakSet<Node>}
   */
  watched: new WeakSet(),
  /**
   * The document for which DOMContentLoaded has fired.
   * @type {Document | null}
   */
  parsed: null,
};

/** @param {Node} node */
const isToolbarNode = (node) => node instanceof Element && tagOf(node) === TOOLBAR_TAG;

/**
 * The nodes of the page that have changed. A change of text counts for its parent.
 * @param {MutationRecord[]} mutations
 */
function changedNodes(mutations) {
  /** @type {Set<Node>} */
  const nodes = new Set();
  for (const { target, addedNodes } of mutations) {
    if (isToolbarNode(target) || [...addedNodes].some(isToolbarNode)) continue;
    nodes.add(target instanceof Text ? (parentNodeOf(target) ?? target) : target);
  }
  return nodes;
}

/**
 * Counts a change of a node. Returns how many came before it.
 * @param {Node} node
 */
function tallyChange(node) {
  const tally = changes.tallies.get(node);
  let times = tally?.times ?? 0;

  // An input starts the count again, except for text that is known to be a ticker. A container
  // that changed often may well be about to show the answer to this input.
  const hadInputSince = tally && tally.inputs !== changes.inputs;
  if (hadInputSince && (times < CHANGES_OF_TICKER || node.firstChild instanceof Element)) times = 0;

  changes.tallies.set(node, { times: times + 1, inputs: changes.inputs });
  return times;
}

/**
 * The nodes that have more child elements than before.
 * @param {MutationRecord[]} mutations
 */
function grownNodes(mutations) {
  const count = (/** @type {NodeList} */ nodes) =>
    [...nodes].filter((node) => node instanceof Element && !isToolbarNode(node)).length;

  /** @type {Map<Node, number>} */
  const gains = new Map();
  for (const { type, target, addedNodes, removedNodes } of mutations) {
    if (type !== 'childList') continue;
    gains.set(target, (gains.get(target) ?? 0) + count(addedNodes) - count(removedNodes));
  }
  return gains.keys().filter((node) => (gains.get(node) ?? 0) > 0);
}

/** @type {WeakMap<Node, number>} */
const lastGrowths = new WeakMap();

/**
 * Notes that a node has grown. Returns whether it did so a moment ago too.
 * @param {Node} node
 */
function hasGrownAgain(node) {
  const now = performance.now();
  const isAgain = now - (lastGrowths.get(node) ?? -Infinity) < GROWING_WITHIN_MS;
  lastGrowths.set(node, now);
  return isAgain && node !== document.head && node !== document.body;
}

/** @param {Node} node */
const isTicker = (node) => (changes.tallies.get(node)?.times ?? 0) >= CHANGES_OF_TICKER;

function callChangeListeners() {
  // A listener may add or remove listeners.
  for (const listener of [...changes.listeners]) listener();
}

const changeObserver = new MutationObserver((mutations) => {
  changes.batches += 1;
  const nodes = changedNodes(mutations);
  if (!nodes.size) return;

  changes.lastOfAll = performance.now();
  let onlyTickers = true;
  for (const node of nodes) {
    const earlierChanges = tallyChange(node);
    if (earlierChanges < CHANGES_OF_TICKER) onlyTickers = false;
  }

  // A list that gets row after row changes as often as a clock, and is none.
  const isGrowing = grownNodes(mutations).filter(hasGrownAgain).toArray().length > 0;
  if (isGrowing) changes.grewAt = performance.now();

  if (!onlyTickers || isGrowing) {
    changes.last = performance.now();
    changes.count += 1;
  }
  callChangeListeners();
});

/** @param {Document | ShadowRoot} root */
function watchRoot(root) {
  if (changes.watched.has(root)) return;
  changes.watched.add(root);
  changeObserver.observe(root, {
    subtree: true,
    childList: true,
    attributes: true,
    characterData: true,
  });
}

/**
 * Starts counting changes afresh, for the input that is about to arrive.
 * @param {Element | null} target
 */
function beginInput(target) {
  watchRoot(document);
  for (const at of lineage(target)) watchRoot(rootOf(at));
  changes.inputs += 1;
  changes.count = 0;
}

/**
 * Memoises a function of markup alone until the document changes, and so across calls. A loop would
 * otherwise search its whole list for each row.
 * @template T
 * @param {(element: Element) => T} compute
 * @returns {(element: Element) => T}
 */
function untilChange(compute) {
  /** @type {WeakMap<Element, { batch: number, result: T }>} */
  const known = new WeakMap();
  return (element) => {
    if (!changes.watched.has(rootOf(element))) return compute(element);

    const earlier = known.get(element);
    const result = earlier?.batch === changes.batches ? earlier.result : compute(element);
    known.set(element, { batch: changes.batches, result });
    return result;
  };
}

function isParsed() {
  return (
    changes.parsed === document ||
    document.readyState === 'complete' ||
    performance.now() > LONGEST_LOAD_MS
  );
}

/** How long the page has had its scripts. On a slow day, loading them takes any length of time. */
function documentAge() {
  const [timing] = performance.getEntriesByType('navigation');
  if (!(timing instanceof PerformanceNavigationTiming)) return performance.now();

  const loadedAt = timing.loadEventEnd || timing.domContentLoadedEventEnd;
  return loadedAt ? performance.now() - loadedAt : 0;
}

/**
 * Resolves at the next change, or after `ms`: styles and layout change without a mutation.
 * @param {number} ms
 * @returns {Promise<void>}
 */
function nextChange(ms) {
  watchRoot(document);
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      changes.listeners.delete(done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    changes.listeners.add(done);
  });
}

/** A longer animation is a countdown or a decoration, and no change of scene. */
const LONGEST_TRANSITION_MS = 2000;

/** Whether something is sliding or fading in or out, which no mutation tells. */
const isInTransition = () =>
  document.getAnimations().some(({ playState, effect }) => {
    const length = Number(effect?.getComputedTiming().endTime);
    return playState === 'running' && length <= LONGEST_TRANSITION_MS;
  });

/** For how many milliseconds the page has been idle. */
const quietFor = () =>
  isParsed() && !isInTransition() ? Math.round(performance.now() - changes.last) : 0;

const signsOfWorkIn = untilChange((top) => [
  ...top.ownerDocument.querySelectorAll('[aria-busy=true], [role=progressbar], progress'),
]);

/** For how many milliseconds nothing at all has moved, not even a spinner or a countdown. */
function stillFor() {
  const quiet = Math.min(quietFor(), Math.round(performance.now() - changes.lastOfAll));
  // A page that is as good as never still need not be searched for signs of work.
  if (quiet < GROWING_WITHIN_MS) return 0;

  const isMoving = document.getAnimations().some(({ playState }) => playState === 'running');
  const signs = document.documentElement ? signsOfWorkIn(document.documentElement) : [];
  return isMoving || signs.some(isRendered) ? 0 : quiet;
}

// Observing would slow parsing down, so it starts afterwards. The listener is on the window because
// a popup keeps its window and swaps its document.
listen('DOMContentLoaded', () => {
  changes.parsed = document;
  changes.last = performance.now();
  watchRoot(document);
  callChangeListeners();
});
