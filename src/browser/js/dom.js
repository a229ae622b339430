// The composed tree: shadow roots, visibility, and stable numbers for elements.
// All files in this folder are joined into one function scope in an isolated world.

/** The recorder's toolbar is no part of the page. */
const TOOLBAR_TAG = 'retread-toolbar';
const NOT_CONTENT = new Set(['script', 'style', 'noscript', 'template', 'head', TOOLBAR_TAG]);
/** A hidden frame is never drawn, so a wait for its next animation frame ends after this long. */
const LONGEST_FRAME_MS = 50;

/**
 * Closed shadow roots, which only the protocol can hand over.
 * @type {WeakMap<Element, ShadowRoot>}
 */
const closedRoots = new WeakMap();

/**
 * Sends a message to Rust. The binding can be missing at first in a new tab.
 * @param {object} message
 */
function emit(message) {
  Reflect.get(globalThis, 'retreadEmit')?.(JSON.stringify(message));
}

/** @type {[type: string, listener: EventListener, capture: boolean][]} */
const windowListeners = [];

/**
 * Adds a listener to the window, and keeps it there if the document is rewritten.
 * @template {string} T
 * @param {T} type
 * @param {(event: T extends keyof WindowEventMap ? WindowEventMap[T] : Event) => unknown} listener
 * @param {boolean} [capture]
 */
function listen(type, listener, capture = false) {
  /** @type {[string, (event: any) => unknown, boolean]} */
  const entry = [type, listener, capture];
  windowListeners.push(entry);
  addEventListener(...entry);
}

/**
 * Editors and old pickers make their page with `document.open()`, which drops every listener of the
 * window but keeps observers. Adding a listener that is still there does nothing.
 */
function restoreListeners() {
  for (const entry of windowListeners) addEventListener(...entry);
  rewriteObserver.observe(document, { childList: true });
}

const rewriteObserver = new MutationObserver(restoreListeners);
restoreListeners();

/** @type {WeakMap<Element, number>} */
const numberByElement = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elementByNumber = new Map();

/**
 * The number by which Rust refers to an element. Numbers start at 1.
 * @param {Element} element
 */
function numberOf(element) {
  let number = numberByElement.get(element);
  if (!number) {
    number = elementByNumber.size + 1;
    numberByElement.set(element, number);
    elementByNumber.set(number, new WeakRef(element));
  }
  return number;
}

/** @param {number} number */
const elementOf = (number) => elementByNumber.get(number)?.deref() ?? null;

/** @param {Element} element */
const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element) ?? null;

/**
 * @param {Element} element
 * @param {string} name
 */
const attribute = (element, name) => element.getAttribute(name) ?? '';

/**
 * The titles that elements had as the pointer or the focus came to them.
 * @type {WeakMap<Element, string>}
 */
const titlesAtRest = new WeakMap();

/**
 * An element's tooltip. A script that draws its own takes the attribute away while it does.
 * @param {Element} element
 */
const titleOf = (element) => attribute(element, 'title') || (titlesAtRest.get(element) ?? '');

/** @param {Event} event */
function noteTitles(event) {
  for (const node of event.composedPath()) {
    const title = node instanceof Element && attribute(node, 'title');
    if (title) titlesAtRest.set(node, title);
  }
}
for (const type of ['pointerover', 'focus']) listen(type, noteTitles, true);

/**
 * The document or shadow root in which an element's ids resolve.
 * @param {Element} element
 */
function rootOf(element) {
  const root = element.getRootNode();
  return root instanceof ShadowRoot ? root : document;
}

/**
 * The parent as rendered: through slots and out of shadow roots.
 * @param {Element} element
 * @returns {Element | null}
 */
function parentOf(element) {
  const parent = element.assignedSlot ?? parentNodeOf(element);
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/**
 * The children as rendered.
 * @param {Element} element
 * @returns {Node[]}
 */
function childrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  return childNodesOf(shadowOf(element) ?? element);
}

/**
 * The element, then its ancestors.
 * @param {Element | null} element
 */
function lineage(element) {
  const line = [];
  for (let at = element; at; at = parentOf(at)) line.push(at);
  return line;
}

/**
 * Like `closest`, but with a test, and across shadow roots.
 * @param {Element | null} element
 * @param {(element: Element) => unknown} test
 */
function closestWhere(element, test) {
  for (let at = element; at; at = parentOf(at)) {
    if (test(at)) return at;
  }
  return null;
}

/**
 * Like `contains`, but across shadow roots.
 * @param {Element} outer
 * @param {Element | null} inner
 */
const holds = (outer, inner) => closestWhere(inner, (at) => at === outer) !== null;

/**
 * An element or the document, and every shadow root in it.
 * @param {Document | Element} top
 */
function rootsIn(top) {
  /** @type {(Document | ShadowRoot | Element)[]} */
  const roots = [top];
  const ownShadow = top instanceof Element ? shadowOf(top) : null;
  if (ownShadow) roots.push(ownShadow);

  // The loop also reaches the roots that it adds.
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

/**
 * `querySelectorAll` across shadow roots.
 * @param {string} selector
 * @param {Element} [top]
 */
const queryAll = (selector, top) =>
  allRoots(top).flatMap((root) => [...root.querySelectorAll(selector)]);

/** `activeElement` across shadow roots. */
function focusedElement() {
  let element = document.activeElement;
  while (element) {
    const inner = shadowOf(element)?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element;
}

/**
 * `elementFromPoint` across shadow roots.
 * @param {number} x
 * @param {number} y
 */
function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  // A shadow root may answer with its own host.
  const visited = new Set();
  while (element && !visited.has(element)) {
    visited.add(element);
    element = shadowOf(element)?.elementFromPoint(x, y) ?? element;
  }
  return element;
}

/**
 * Whether the element is laid out and not hidden. It may still be transparent or covered.
 * @type {(element: Element) => boolean}
 */
const isRendered = perPass((element) => {
  if (element instanceof HTMLAreaElement) return !!pictureOf(element);
  if (element.checkVisibility({ visibilityProperty: true })) {
    const { width, height } = element.getBoundingClientRect();
    // A straight line has no area, and is there all the same.
    if (isShape(element) ? width + height > 0 : width > 0 && height > 0) return true;
  } else if (getComputedStyle(element).display !== 'contents') {
    return false;
  }

  // It has no area of its own, but its children may have.
  return childElementsOf(element).some(isRendered);
});

/**
 * @param {Element} element
 * @returns {HTMLLabelElement[]}
 */
const labelsOf = (element) =>
  element instanceof HTMLFormElement ? [] : [...(Reflect.get(element, 'labels') ?? [])];

/**
 * The scripted checkbox or switch around a native one, which it keeps only for its form value.
 * @param {Element} input
 */
const hostToggle = (input) =>
  closestWhere(parentOf(input), (at) => fits(at, '[role=checkbox], [role=switch], [role=radio]'));

/**
 * For a label with no area of its own: about where styles draw a box for it, such as a tick's.
 * @param {Element} label
 */
function drawnBoxesOf(label) {
  if (tagOf(label) !== 'label' || !label.checkVisibility({ visibilityProperty: true })) return [];
  const { x, y } = label.getBoundingClientRect();
  const pixels = (/** @type {string} */ length) => parseFloat(length) || 0;

  return ['::before', '::after']
    .map((part) => getComputedStyle(label, part))
    .filter(({ content, display }) => content !== 'none' && display !== 'none')
    .map(({ left, top, width, height }) => [
      x + pixels(left),
      y + pixels(top),
      pixels(width),
      pixels(height),
    ])
    .map((sides) => new DOMRect(...sides))
    .filter(({ width, height }) => width > 0 && height > 0);
}

/**
 * Like `isRendered`, but a hidden native control counts if its label is visible, or if it has the
 * focus.
 * @param {Element} element
 */
function isShown(element) {
  if (isRendered(element)) return true;
  if (fits(element, 'input:is([type=checkbox], [type=radio], [type=file])')) {
    const isSeen = (/** @type {Element} */ label) =>
      isRendered(label) || drawnBoxesOf(label).length > 0;
    return labelsOf(element).some(isSeen) && !hostToggle(element);
  }
  return fits(element, ':focus') && element.checkVisibility();
}

/**
 * The element's box in the viewport, or its label's where it is hidden behind that.
 * @param {Element} element
 */
function shownBoxOf(element) {
  if (element instanceof HTMLAreaElement) return boxOfArea(element);
  const shown = isRendered(element) ? element : (labelsOf(element)[0] ?? element);
  return shown.getBoundingClientRect();
}

/**
 * One line of text, without invisible characters or the private code points of icon fonts.
 * @param {string | null | undefined} text
 */
const tidy = (text) =>
  (text ?? '')
    .replace(/[\p{Co}\u200b\u2060\ufeff\u00ad]/gu, '')
    .replace(/\s+/g, ' ')
    .trim();

/**
 * Shortens a text. That can split a surrogate pair, which a JSON parser would refuse.
 * @param {string} text
 * @param {number} length
 */
const cut = (text, length) => text.slice(0, length).trim().toWellFormed();

/**
 * Text as it is compared: without case, typography, or the `*` and `:` around a label.
 * @param {string} text
 */
const fold = (text) =>
  tidy(text.normalize('NFKC'))
    .toLowerCase()
    .replace(/[‘’`´]/g, "'")
    .replace(/[“”„]/g, '"')
    .replace(/[‐-―−]/g, '-')
    .replace(/^\*\s*(?=\p{L})|(?<=[^\s:*.])[\s:*.]+$/gu, '');

/**
 * The results of each `perPass` function.
 * @type {Map<Function, Map<Element, any>>}
 */
const passCache = new Map();

/**
 * Memoises a function for one synchronous pass, during which the page can't change.
 * @template T
 * @param {(element: Element) => T} compute
 * @returns {(element: Element) => T}
 */
function perPass(compute) {
  return (element) => {
    if (!passCache.size) queueMicrotask(() => passCache.clear());

    let results = passCache.get(compute);
    if (!results) {
      results = new Map();
      passCache.set(compute, results);
    }

    if (!results.has(element)) results.set(element, compute(element));
    return results.get(element);
  };
}

/**
 * The results of `perPage` functions that the recorder keeps between passes, until the page
 * changes. It stays empty during a replay.
 * @type {Map<Function, any>}
 */
const pageCache = new Map();

/**
 * Memoises a list of the page's parts for one pass, or for as long as it is in `pageCache`.
 * @template T
 * @param {() => T} compute
 * @returns {() => T}
 */
function perPage(compute) {
  const once = perPass(compute);
  /** @returns {T} */
  const list = () => pageCache.get(list) ?? once(document.documentElement);
  return list;
}

/**
 * Resolves at the next animation frame.
 * @returns {Promise<unknown>}
 */
const nextFrame = () =>
  new Promise((done) => {
    requestAnimationFrame(done);
    setTimeout(done, LONGEST_FRAME_MS);
  });
