// The DOM's own properties, read through its prototypes.
//
// A form's fields hide its properties: with `<input name="children">` in it, `form.children` is
// that input. These are the properties whose names a field may well have. Each function also takes
// a missing element.

/**
 * @param {object} prototype
 * @param {string} name
 * @returns {(this: Node) => any}
 */
const getterOf = (prototype, name) =>
  /** @type {() => any} */ (Object.getOwnPropertyDescriptor(prototype, name)?.get);

const NATIVE = {
  children: getterOf(Element.prototype, 'children'),
  childNodes: getterOf(Node.prototype, 'childNodes'),
  localName: getterOf(Element.prototype, 'localName'),
  parentElement: getterOf(Node.prototype, 'parentElement'),
  parentNode: getterOf(Node.prototype, 'parentNode'),
  textContent: getterOf(Node.prototype, 'textContent'),
};

/** @typedef {Node | null | undefined} MaybeNode */

/**
 * @param {Element | null | undefined} element
 * @param {string} selector
 */
const fits = (element, selector) => !!element && Element.prototype.matches.call(element, selector);

/**
 * @template {string} S
 * @param {Element | null | undefined} element
 * @param {S} selector
 * @returns {(S extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[S] : Element) | null}
 */
const closestTo = (element, selector) =>
  element ? /** @type {any} */ (Element.prototype.closest.call(element, selector)) : null;

/**
 * @param {ParentNode | null | undefined} parent
 * @returns {Element[]}
 */
function childElementsOf(parent) {
  if (!parent) return [];
  return [...(parent instanceof Element ? NATIVE.children.call(parent) : parent.children)];
}

/** @type {(node: Node) => ChildNode[]} */
const childNodesOf = (node) => [...NATIVE.childNodes.call(node)];

/** @type {(node: MaybeNode) => HTMLElement | null} */
const parentElementOf = (node) => (node ? NATIVE.parentElement.call(node) : null);

/** @type {(node: Node) => ParentNode | null} */
const parentNodeOf = (node) => NATIVE.parentNode.call(node);

/** @type {(element: Element | null | undefined) => string} */
const tagOf = (element) => (element ? NATIVE.localName.call(element) : '');

/**
 * All the text in a node, hidden text too.
 * @type {(node: MaybeNode) => string}
 */
const rawTextOf = (node) => (node && NATIVE.textContent.call(node)) ?? '';
