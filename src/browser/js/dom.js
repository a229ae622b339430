// The composed tree: shadow roots, visibility, and stable numbers for elements.
// All files in this folder are joined into one function scope in an isolated world.

/** Closed shadow roots, which only the protocol can hand over. @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
/** @type {WeakMap<Element, number>} */
const numbers = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const numbered = new Map();
/** The recorder's toolbar is no part of the page. */
const TOOLBAR_TAG = 'retread-toolbar';
const NOT_CONTENT = new Set(['script', 'style', 'noscript', 'template', 'head', TOOLBAR_TAG]);

/** Sends a message to Rust. The binding can be missing at first in a new tab. @param {object} message */
function emit(message) {
  Reflect.get(globalThis, 'retreadEmit')?.(JSON.stringify(message));
}

/** @type {[string, EventListener, boolean][]} */
const windowListeners = [];

/** @template {string} T @param {T} type @param {(event: T extends keyof WindowEventMap ? WindowEventMap[T] : Event) => unknown} listener @param {boolean} [capture] */
function listen(type, listener, capture = false) {
  /** @type {[string, (event: any) => unknown, boolean]} */
  const entry = [type, listener, capture];
  windowListeners.push(entry);
  addEventListener(...entry);
}

// Editors make their frame with `document.open()`, which drops every listener of the window and keeps observers.
new MutationObserver(() => {
  for (const entry of windowListeners) addEventListener(...entry);
}).observe(document, { childList: true });

/** @param {Element} element */
function numberOf(element) {
  let number = numbers.get(element);
  if (!number) {
    number = numbered.size + 1;
    numbers.set(element, number);
    numbered.set(number, new WeakRef(element));
  }
  return number;
}

/** @param {number} number */
const elementOf = (number) => numbered.get(number)?.deref() ?? null;

/** @param {Element} element */
const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element) ?? null;

/** @param {Element} element @param {string} name */
const attribute = (element, name) => element.getAttribute(name) ?? '';

/** The document or shadow root in which an element's ids resolve. @param {Element} element */
function rootOf(element) {
  const root = element.getRootNode();
  return root instanceof ShadowRoot ? root : document;
}

/** The parent as rendered: through slots and out of shadow roots. @param {Element} element @returns {Element | null} */
function parentOf(element) {
  const parent = element.assignedSlot ?? element.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/** The children as rendered. @param {Element} element @returns {Node[]} */
function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : [...(shadowOf(element) ?? element).childNodes];
}

/** The element, then its ancestors. @param {Element | null} element */
function lineage(element) {
  const line = [];
  for (let at = element; at; at = parentOf(at)) line.push(at);
  return line;
}

/** @param {Element | null} element @param {(element: Element) => unknown} test */
function closestWhere(element, test) {
  for (let at = element; at; at = parentOf(at)) if (test(at)) return at;
  return null;
}

/** @param {Element} outer @param {Element | null} inner */
const holds = (outer, inner) => closestWhere(inner, (at) => at === outer) !== null;

/** An element or the document, and every shadow root in it. @param {Document | Element} top */
function rootsIn(top) {
  /** @type {(Document | ShadowRoot | Element)[]} */
  const roots = [top, ...[(top instanceof Element && shadowOf(top)) || []].flat()];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    while (walker.nextNode()) {
      const shadow = shadowOf(/** @type {Element} */ (walker.currentNode));
      if (shadow) roots.push(shadow);
    }
  }
  return roots;
}

const pageRoots = perPage(() => rootsIn(document));

/** @param {Element} [top] */
const allRoots = (top) => (top ? rootsIn(top) : pageRoots());

/** `querySelectorAll` across shadow roots. @param {string} selector @param {Element} [top] */
const queryAll = (selector, top) =>
  allRoots(top).flatMap((root) => [...root.querySelectorAll(selector)]);

function focusedElement() {
  let element = document.activeElement;
  for (let inner = element; inner; inner = shadowOf(inner)?.activeElement ?? null) element = inner;
  return element;
}

/** @param {number} x @param {number} y */
function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  const visited = new Set();
  while (element && !visited.has(element)) {
    visited.add(element);
    element = shadowOf(element)?.elementFromPoint(x, y) ?? element;
  }
  return element;
}

/** Whether the element is laid out and not hidden. It may still be transparent or covered. @type {(element: Element) => boolean} */
const isRendered = perPass((element) => {
  if (!element.checkVisibility({ visibilityProperty: true })) {
    return (
      getComputedStyle(element).display === 'contents' && [...element.children].some(isRendered)
    );
  }
  const { width, height } = element.getBoundingClientRect();
  return (width > 0 && height > 0) || [...element.children].some(isRendered);
});

/** @param {Element} element @returns {HTMLLabelElement[]} */
const labelsOf = (element) => [...(Reflect.get(element, 'labels') ?? [])];

/** The scripted checkbox or switch that keeps a native one out of sight, as its form value. @param {Element} input */
const hostToggle = (input) =>
  closestWhere(parentOf(input), (at) => at.matches('[role=checkbox], [role=switch], [role=radio]'));

/** Like `isRendered`, but a hidden native control shows through its label or the widget that dresses it. @param {Element} element */
function isShown(element) {
  if (isRendered(element)) return true;
  if (element.matches('input:is([type=checkbox], [type=radio], [type=file])'))
    return labelsOf(element).some(isRendered) && !hostToggle(element);
  return element.matches(':focus') && element.checkVisibility();
}

/** One line of clean text. Icon fonts use private code points, which say nothing. @param {string | null | undefined} text */
const tidy = (text) =>
  (text ?? '')
    .replace(/[\p{Co}\u200b\u2060\ufeff\u00ad]/gu, '')
    .replace(/\s+/g, ' ')
    .trim();

/** Cutting can split a surrogate pair, which JSON parsers refuse. @param {string} text @param {number} length */
const cut = (text, length) => text.slice(0, length).trim().toWellFormed();

/** Text as it is compared: without case, typography or a label's trailing marks. @param {string} text */
const fold = (text) =>
  tidy(text.normalize('NFKC'))
    .toLowerCase()
    .replace(/[‘’`´]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[‐-―−]/g, '-')
    .replace(/^\*\s*(?=\p{L})|(?<=[^\s:*.])[\s:*.]+$/gu, '');

/** Results that hold for one synchronous pass over the page. @type {Map<Function, Map<Element, any>>} */
const remembered = new Map();

/** @template T @param {(element: Element) => T} compute @returns {(element: Element) => T} */
function perPass(compute) {
  return (element) => {
    if (!remembered.size) queueMicrotask(() => remembered.clear());
    const known = remembered.get(compute) ?? new Map();
    remembered.set(compute, known);
    if (!known.has(element)) known.set(element, compute(element));
    return known.get(element);
  };
}

/** Lists of a page's parts. The recorder keeps them between passes, until the page changes. @type {Map<Function, any>} */
const lasting = new Map();

/** @template T @param {() => T} compute @returns {() => T} */
function perPage(compute) {
  const once = perPass(compute);
  /** @returns {T} */
  const list = () => lasting.get(list) ?? once(document.documentElement);
  return list;
}

/** The next frame, or a moment later where a hidden frame is never drawn. @returns {Promise<unknown>} */
const nextFrame = () =>
  new Promise((done) => {
    requestAnimationFrame(done);
    setTimeout(done, 50);
  });
