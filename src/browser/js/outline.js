// The page as an agent reads it: an outline, compressed HTML, and badges for a screenshot.

/** Tells this document's element numbers from those of the one before it. */
const documentId = Math.floor(Math.random() * 2 ** 48);
const GROUPS = wordSet(
  'banner navigation main complementary contentinfo form search dialog menu tablist table grid list row',
);
const KEPT_ATTRIBUTES =
  /^(id|name|type|href|role|alt|title|placeholder|for|action|method|disabled|checked|selected|aria-(label|expanded|selected|checked)|data-testid)$/;

/**
 * Mirrors `Item` in Rust. Plain text has no node.
 * @typedef {object} Item
 * @property {number} depth
 * @property {string} role
 * @property {string} name
 * @property {number} [node]
 * @property {string} [details]
 * @property {string} [placeholder]
 * @property {string} [href]
 * @property {number[]} [view] Its box, if any of it is in the viewport.
 */

/** @param {Element} element @param {string} role */
function detailsOf(element, role) {
  const quoted = (/** @type {string} */ text) => JSON.stringify(cut(text, LONGEST_LABEL));
  const value = FIELD_ROLES.has(role) ? readElement(numberOf(element)) : '';
  const options =
    element instanceof HTMLSelectElement
      ? [...element.options].map((option) => tidy(option.label))
      : [];
  return [
    checkedState(element) && 'checked',
    element.ariaSelected === 'true' && 'selected',
    isDisabled(element) && 'disabled',
    element.ariaExpanded && (element.ariaExpanded === 'true' ? 'expanded' : 'collapsed'),
    element.matches('[type=file]') && 'file',
    value && (isSecret(element) ? 'filled' : `value=${quoted(value)}`),
    options.length &&
      `options=${options.slice(0, 12).map(quoted).join(',')}${options.length > 12 ? ` and ${options.length - 12} more` : ''}`,
  ]
    .filter(Boolean)
    .map((detail) => ` [${detail}]`)
    .join('');
}

/** @param {Element} element @param {number} depth @returns {Item} */
function itemOf(element, depth) {
  const { x, y, width, height } = (
    isRendered(element) ? element : (labelsOf(element)[0] ?? element)
  ).getBoundingClientRect();
  const [role, name] = [kindOf(element), labelOf(element)];
  const view =
    x < innerWidth && y < innerHeight && x + width > 0 && y + height > 0
      ? [x, y, width, height].map(Math.round)
      : undefined;
  const marks = name ? '' : cut(attribute(element, 'id') || classesOf(element).join(' '), 40);
  return {
    depth,
    role,
    name,
    node: numberOf(element),
    details: (marks && ` [${marks}]`) + detailsOf(element, role),
    placeholder: attribute(element, 'placeholder').toWellFormed(),
    href: destinationOfLink(element),
    view,
  };
}

/** Controls and headings in the page's order; with `whole`, its text and structure too. @param {boolean} whole */
function outline(whole) {
  /** @type {Item[]} */
  const items = [];
  /** @param {Element} element @param {number} depth @param {boolean} said Whether an item above has its text already. @param {string} cursor */
  function visit(element, depth, said, cursor) {
    const tag = element.localName;
    if (
      NOT_CONTENT.has(tag) ||
      tag === 'option' ||
      (element instanceof SVGElement && element.ownerSVGElement)
    )
      return;
    const [style, role] = [getComputedStyle(element), roleOf(element)];
    if (style.display === 'none' && !TOGGLE_ROLES.has(role) && !element.matches('[type=file]'))
      return;
    const own = style.cursor;
    const clickable =
      own === 'pointer' &&
      cursor !== 'pointer' &&
      !said &&
      !element.matches('label') &&
      !element.querySelector(CONTROLS);
    const [count, control] = [items.length, CONTROL_ROLES.has(role)];
    if (control || clickable || ['heading', 'alert', 'status', 'canvas'].includes(role)) {
      if (isShown(element) && (control || clickable || role === 'canvas' || labelOf(element)))
        items.push(itemOf(element, depth));
      said ||= role !== 'combobox' && role !== 'listbox' && labelOf(element).length < LONGEST_LABEL;
    } else if (
      GROUPS.has(role) &&
      (whole || role === 'dialog' || role === 'row') &&
      element.checkVisibility()
    ) {
      const first =
        role === 'row' && !whole
          ? cellElements(element).find((cell) => tidy(cell.textContent))
          : null;
      const name = first
        ? first.querySelector('a')
          ? ''
          : cut(cellText(first), 40)
        : role === 'dialog'
          ? dialogTitle(element)
          : role === 'row'
            ? ''
            : labelOf(element);
      if (whole || name || role === 'dialog')
        items.push({
          depth: depth++,
          role,
          name,
          node: whole && role !== 'row' ? numberOf(element) : undefined,
        });
    } else if (whole && role === 'img' && !said && nameOf(element)) {
      items.push({ depth, role, name: labelOf(element) });
    }
    const speaks =
      whole &&
      !said &&
      style.visibility === 'visible' &&
      !isEditor(element) &&
      !element.matches('textarea') &&
      !(element instanceof HTMLLabelElement && element.control);
    said ||= element.hasAttribute('contenteditable') && isEditor(element);
    const folded = element instanceof HTMLDetailsElement && !element.open;
    for (const child of childrenOf(element)) {
      if (child instanceof Element && (!folded || child.localName === 'summary'))
        visit(child, depth, said, own);
      else if (speaks && !folded && child instanceof Text && tidy(child.data))
        items.push({ depth, role: 'text', name: cut(tidy(child.data), 2000) });
    }
    // A group with nothing in it says nothing.
    if (
      items.length === count + 1 &&
      GROUPS.has(items[count].role) &&
      role !== 'dialog' &&
      items[count].role === role
    )
      items.pop();
  }
  if (document.body) visit(document.body, 0, false, '');
  return { document: documentId, title: cut(document.title, LONGEST_LABEL), items };
}

/** Everything on show that a target matches, as items. @param {Query} query */
const itemsMatching = (query) => ({
  document: documentId,
  title: '',
  items: atPosition(matching(query), query.nth)
    .slice(0, 50)
    .map((element) => itemOf(element, 0)),
});

/** The element at a point, as an item. @param {number} x @param {number} y */
function itemAt(x, y) {
  const hit = elementAt(x, y);
  return {
    document: documentId,
    title: '',
    items: hit ? [itemOf(closestWhere(hit, isControl) ?? hit, 0)] : [],
  };
}

/** The element that has the focus, as an item, unless that is a frame or this frame does not have it. */
function itemInFocus() {
  const element = focusedElement() ?? document.documentElement;
  return {
    document: documentId,
    title: '',
    items:
      element.matches('iframe, frame') || (window !== top && !document.hasFocus())
        ? []
        : [itemOf(element, 0)],
  };
}

/** The text of an element or of the page, line by line. @param {number | null} node */
function readableText(node) {
  const element = node ? liveElement(node) : document.body;
  if (element && FIELD_ROLES.has(roleOf(element)))
    return isSecret(element) ? '' : readElement(numberOf(element));
  const shadowed = element
    ? allRoots(element)
        .filter((root) => root instanceof ShadowRoot)
        .flatMap((root) => [...root.children])
    : [];
  const lines = [element, ...shadowed].flatMap((each) =>
    each instanceof HTMLElement && each.checkVisibility() ? each.innerText : [],
  );
  return lines
    .join('\n')
    .replace(/[ \t]*\n\s*/g, '\n')
    .trim()
    .toWellFormed();
}

/** HTML without scripts, styles, bare wrappers and most attributes. @param {Node} node @param {boolean} [top] @returns {string} */
function compressed(node, top) {
  const escaped = (/** @type {string} */ text) =>
    text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');
  if (node instanceof Text) return escaped(node.data.replace(/\s+/g, ' ').replace(/^ $/, ''));
  if (
    !(node instanceof Element) ||
    NOT_CONTENT.has(node.localName) ||
    node.matches('svg *, input[type=hidden]')
  )
    return '';
  const kept = [...node.attributes]
    .filter(({ name }) => KEPT_ATTRIBUTES.test(name))
    .map(({ name, value }) => [name, value]);
  if (classesOf(node).length) kept.push(['class', classesOf(node).slice(0, 3).join(' ')]);
  const inner = childrenOf(node)
    .map((child) => compressed(child))
    .join('');
  if (!top && !kept.length && node.matches('div, span, slot, svg')) return inner;
  const tag = `<${node.localName}${kept.map(([name, value]) => ` ${name}="${escaped(cut(value, LONGEST_LABEL))}"`).join('')}>`;
  return node.matches('input, img, br, hr') ? tag : `${tag}${inner}</${node.localName}>`;
}

/** @param {string} css */
const compressedHtml = (css) =>
  queryAll(css)
    .slice(0, 500)
    .map((element) => compressed(element, true).toWellFormed());

/** @type {HTMLElement | null} */
let badgeHost = null;

/** Draws labels over the page, in place of any that were there. @param {{ label: string, box: number[] }[]} badges @param {{ boxes: boolean, labels: boolean, color: string }} style */
function showBadges(badges, { boxes, labels, color }) {
  badgeHost?.remove();
  if (!badges.length) return;
  badgeHost = Object.assign(document.createElement(TOOLBAR_TAG), { popover: 'manual' });
  badgeHost.style.cssText = 'all: initial; position: fixed; inset: 0; pointer-events: none';
  const root = badgeHost.attachShadow({ mode: 'closed' });
  for (const {
    label,
    box: [x, y, width, height],
  } of badges) {
    const [frame, tag] = [
      document.createElement('div'),
      Object.assign(document.createElement('div'), { textContent: label, hidden: !labels }),
    ];
    Object.assign(frame.style, {
      position: 'absolute',
      left: `${x}px`,
      top: `${y}px`,
      width: `${width}px`,
      height: `${height}px`,
      outline: boxes ? 'solid 2px' : '',
      color,
    });
    Object.assign(tag.style, {
      position: 'absolute',
      left: '-2px',
      top: y < 14 ? '0' : '-14px',
      padding: '0 3px',
      font: 'bold 11px/14px sans-serif',
      whiteSpace: 'nowrap',
      color: '#fff',
      backgroundColor: color,
    });
    frame.append(tag);
    root.append(frame);
  }
  document.documentElement.append(badgeHost);
  badgeHost.showPopover();
}
