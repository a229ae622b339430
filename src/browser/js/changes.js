// When the page last changed, leaving out the parts that change all the time.

/** An element that changed this often with no input in between is a clock or a ticker. */
const RESTLESS_AFTER = 4;
/** Scripts that wire a page run by DOMContentLoaded, but a stalled one must not hold a run for ever. */
const LONGEST_LOAD_MS = 5000;

const changes = {
  last: performance.now(),
  /** Real changes since the last input. */
  count: 0,
  inputs: 0,
  /** @type {WeakMap<Node, { times: number, inputs: number }>} */
  tallies: new WeakMap(),
  /** @type {Set<() => void>} */
  listeners: new Set(),
  /** @type {WeakSet<Node>} */
  watched: new WeakSet(),
  /** @type {Document | null} */
  parsed: null,
};

const observer = new MutationObserver((records) => {
  const touched = new Set(
    records
      .filter(
        (record) =>
          ![record.target, ...record.addedNodes].some(
            (node) => node.nodeName.toLowerCase() === TOOLBAR_TAG,
          ),
      )
      .map(
        (record) =>
          (record.target instanceof Text ? record.target.parentNode : null) ?? record.target,
      ),
  );
  if (!touched.size) return;
  let real = false;
  for (const node of touched) {
    const tally = changes.tallies.get(node) ?? { times: 0, inputs: changes.inputs };
    if (
      tally.inputs !== changes.inputs &&
      (tally.times < RESTLESS_AFTER || node.firstChild instanceof Element)
    )
      tally.times = 0;
    changes.tallies.set(node, { times: tally.times + 1, inputs: changes.inputs });
    real ||= tally.times < RESTLESS_AFTER;
  }
  if (real) {
    changes.last = performance.now();
    changes.count += 1;
  }
  for (const listener of [...changes.listeners]) listener();
});

/** @param {Document | ShadowRoot} root */
function watchRoot(root) {
  if (changes.watched.has(root)) return;
  changes.watched.add(root);
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

/** Starts counting changes afresh, for the input that is about to arrive. @param {Element | null} target */
function beginInput(target) {
  watchRoot(document);
  for (const at of lineage(target)) watchRoot(rootOf(at));
  changes.inputs += 1;
  changes.count = 0;
}

function isParsed() {
  return (
    changes.parsed === document ||
    document.readyState === 'complete' ||
    performance.now() > LONGEST_LOAD_MS
  );
}

/** Resolves at the next change, or after `ms`: styles and layout change without a mutation. @param {number} ms @returns {Promise<void>} */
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

const quietFor = () => (isParsed() ? Math.round(performance.now() - changes.last) : 0);

// A popup keeps its window and swaps its document, so listen on the window. Observing starts after parsing, which it would slow.
listen('DOMContentLoaded', () => {
  changes.parsed = document;
  changes.last = performance.now();
  watchRoot(document);
  for (const listener of [...changes.listeners]) listener();
});
