// Making elements, and bringing the document into line with them.

/** @typedef {Node | string | null | undefined | false | 0} Child */

const HANDLERS = /** @type {const} */ (['onclick', 'oninput', 'onchange', 'onsubmit']);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Makes an element. Children that are empty are left out.
 * @param {string} selector A tag with its classes, such as `td.wide.muted`.
 * @param {object} properties
 * @param {Child[]} children
 */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length > 0) element.classList.add(...classes);

  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @param {Child[]} content */
export const muted = (...content) => make('p.muted', {}, ...content);

/** @param {string} word */
export const badge = (word) => make(`span.badge.${word.replaceAll(' ', '-')}`, {}, word);

/**
 * @param {string} href
 * @param {string} text
 */
export const link = (href, text) => make('a', { href }, text);

/**
 * @param {string} id
 * @param {string} title
 * @param {Child} tools What stands beside the title.
 * @param {Child[]} content
 */
export function card(id, title, tools, ...content) {
  const heading = make('h2', { id: `${id}-title`, tabIndex: -1 }, title);
  return make('section.card', { id }, make('div.between', {}, heading, tools), ...content);
}

/**
 * @param {string} title
 * @param {string[]} columns
 * @param {Node[]} rows
 */
export function table(title, columns, rows) {
  const headings = columns.map((column) => make('th', {}, column));
  const head = make('thead', {}, make('tr', {}, ...headings));
  return make('table', { ariaLabel: title }, head, make('tbody', {}, ...rows));
}

/**
 * Names with their values. Those with no value are left out.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  const parts = known.flatMap(([name, value]) => [make('dt', {}, name), make('dd', {}, value)]);
  return known.length > 0 && make('dl.carried', {}, ...parts);
}

/**
 * Makes `shown` like `wanted`, keeping every element that can be kept. An element that was replaced
 * would lose its focus, what has been typed into it, and a click that is half made.
 * @param {HTMLElement} shown
 * @param {HTMLElement} wanted
 */
export function morph(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  Object.assign(shown, Object.fromEntries(HANDLERS.map((name) => [name, wanted[name]])));

  const wantedIds = new Set([...wanted.children].map((child) => child.id));
  for (const child of [...shown.children]) {
    if (child.id && !wantedIds.has(child.id)) child.remove();
  }

  const children = [...wanted.childNodes];
  children.forEach((child, index) => morphChild(shown, shown.childNodes[index] ?? null, child));
  while (shown.childNodes.length > children.length) shown.lastChild?.remove();
}

/**
 * @param {HTMLElement} parent
 * @param {ChildNode | null} shown What stands in the child's place.
 * @param {ChildNode} wanted
 */
function morphChild(parent, shown, wanted) {
  const idOf = (/** @type {Node | null} */ node) => (node instanceof Element ? node.id : '');

  if (idOf(shown) !== idOf(wanted) && idOf(wanted)) {
    // Elements with no id give way, so that one which has the focus need not be moved.
    const later = [...parent.children].find((child) => child.id === idOf(wanted));
    while (later && shown && shown !== later && !idOf(shown)) {
      const next = shown.nextSibling;
      shown.remove();
      shown = next;
    }
  }

  if (shown?.nodeName !== wanted.nodeName || idOf(shown) !== idOf(wanted)) {
    if (shown && !idOf(shown) && !idOf(wanted)) shown.replaceWith(wanted);
    else parent.insertBefore(wanted, shown);
  } else if (shown instanceof HTMLElement && wanted instanceof HTMLElement) {
    morph(shown, wanted);
  } else if (shown.nodeValue !== wanted.nodeValue) {
    shown.nodeValue = wanted.nodeValue;
  }
}
