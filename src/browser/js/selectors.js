// CSS that names one element.

/**
 * Short CSS that names an element by its own traits. It may match others too.
 * @param {Element} element
 */
function ownSelector(element) {
  const tag = CSS.escape(tagOf(element));
  const identifying = [...TEST_IDS, 'name'].find((name) => isDurable(attribute(element, name)));
  if (identifying) return `${tag}[${identifying}=${attribute(element, identifying)}]`;

  const classes = classesOf(element)
    .filter((name) => element.classList.contains(name))
    .slice(0, 3);
  const type = tag === 'input' ? attribute(element, 'type') : '';
  const kind = isDurable(type) && type !== 'text' ? `${tag}[type=${type}]` : tag;
  return kind + classes.map((name) => `.${CSS.escape(name)}`).join('');
}

/**
 * CSS that matches an element, and none of its siblings.
 * @param {Element} element
 */
function selectorAmongSiblings(element) {
  const id = attribute(element, 'id');
  const selector = isDurable(id) ? `#${CSS.escape(id)}` : ownSelector(element);

  const siblings = childElementsOf(parentNodeOf(element));
  const isShared = siblings.some((sibling) => sibling !== element && fits(sibling, selector));
  return isShared ? `${selector}:nth-child(${siblings.indexOf(element) + 1})` : selector;
}

/**
 * CSS that matches only this element in its document or shadow root. It names as few ancestors as
 * that takes, and no position if it can do without.
 * @param {Element} element
 */
function selectorOf(element) {
  const root = rootOf(element);
  let selector = '';
  for (let at = /** @type {Element | null} */ (element); at; at = parentElementOf(at)) {
    const part = selectorAmongSiblings(at);
    selector = selector ? `${part} > ${selector}` : part;
    if (root.querySelectorAll(selector).length === 1) break;
  }

  const byMarkup = selector.replace(/:nth-child\(\d+\)/g, '');
  return byMarkup !== selector && root.querySelectorAll(byMarkup).length === 1
    ? byMarkup
    : selector;
}
