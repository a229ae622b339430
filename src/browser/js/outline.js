// The page as an agent reads it: an outline, compressed HTML, and badges for a screenshot.

/** Tells this document's element numbers from those of the one before it. */
const documentId = Math.floor(Math.random() * 2 ** 48);

const MOST_OPTIONS_LISTED = 12;
const MOST_MATCHING_ITEMS = 50;
const MOST_HTML_FRAGMENTS = 500;
const LONGEST_TEXT_ITEM = 2000;
/** For what is said of a row or a control only to tell it from the others. */
const LONGEST_ITEM_HINT = 40;
const BADGE_HEIGHT = 14;

/** The roles under which an outline indents its items. */
const GROUP_ROLES = wordSet(
  'banner navigation main complementary contentinfo form search dialog menu tablist table grid ' +
    'list row',
);
/** The roles that are no controls, but are in every outline. */
const OUTLINED_CONTENT_ROLES = wordSet('heading alert status canvas');
/** The attributes that compressed HTML keeps, besides a few classes. */
const KEPT_ATTRIBUTES = wordSet(
  'id name type href role alt title placeholder for action method disabled checked selected ' +
    'aria-label aria-expanded aria-selected aria-checked data-testid',
);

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

/**
 * What an element takes over from its parent while an outline is built.
 * @typedef {object} OutlineContext
 * @property {number} depth
 * @property {boolean} textListed Whether an item above has its text already.
 * @property {string} cursor The parent's cursor.
 */

/** @param {string} text */
const quotedDetail = (text) => JSON.stringify(cut(text, LONGEST_LABEL));

/** @param {HTMLSelectElement} select */
function optionsDetail(select) {
  const listed = [...select.options].slice(0, MOST_OPTIONS_LISTED);
  const labels = listed.map((option) => quotedDetail(tidy(option.label)));
  const unlisted = select.options.length - listed.length;
  return `options=${labels.join(',')}${unlisted ? ` and ${unlisted} more` : ''}`;
}

/**
 * An element's state, written as ` [checked] [disabled]`.
 * @param {Element} element
 * @param {string} role
 */
function detailsOf(element, role) {
  const details = [];
  if (checkedState(element)) details.push('checked');
  if (element.ariaSelected === 'true') details.push('selected');
  if (isDisabled(element)) details.push('disabled');
  if (element.ariaExpanded)
    details.push(element.ariaExpanded === 'true' ? 'expanded' : 'collapsed');
  if (fits(element, '[type=file]')) details.push('file');

  const value = FIELD_ROLES.has(role) ? readElement(numberOf(element)) : '';
  if (value) details.push(isSecret(element) ? 'filled' : `value=${quotedDetail(value)}`);
  if (element instanceof HTMLSelectElement && element.options.length) {
    details.push(optionsDetail(element));
  }

  return details.map((detail) => ` [${detail}]`).join('');
}

/**
 * An element's id or classes, as a hint of what a nameless one is for.
 * @param {Element} element
 */
function markupDetail(element) {
  const markup = cut(attribute(element, 'id') || classesOf(element).join(' '), LONGEST_ITEM_HINT);
  return markup ? ` [${markup}]` : '';
}

/**
 * @param {Element} element
 * @param {number} depth
 * @returns {Item}
 */
function itemOf(element, depth) {
  const { x, y, width, height } = shownBoxOf(element);
  const isInViewport = x < innerWidth && y < innerHeight && x + width > 0 && y + height > 0;
  const role = kindOf(element);
  const name = labelOf(element);

  return {
    depth,
    role,
    name,
    node: numberOf(element),
    details: (name ? '' : markupDetail(element)) + detailsOf(element, role),
    placeholder: attribute(element, 'placeholder').toWellFormed(),
    href: destinationOfLink(element),
    view: isInViewport ? [x, y, width, height].map(Math.round) : undefined,
  };
}

/**
 * What a short outline calls a row: its first text, unless that is a link, which is listed anyway.
 * @param {Element} row
 */
function shortRowName(row) {
  const first = cellElements(row).find((cell) => tidy(rawTextOf(cell)));
  if (!first || first.querySelector('a')) return '';
  return cut(cellText(first), LONGEST_ITEM_HINT);
}

/**
 * The item under which a group's content is indented. A short outline has one only for a dialog,
 * and for a row that has a name.
 * @param {Element} element
 * @param {string} role
 * @param {number} depth
 * @param {boolean} whole
 * @returns {Item | null}
 */
function groupItemOf(element, role, depth, whole) {
  const isWanted = whole || role === 'dialog' || role === 'row';
  if (!isWanted || !element.checkVisibility()) return null;

  if (role === 'row') {
    const name = whole ? '' : shortRowName(element);
    return whole || name ? { depth, role, name } : null;
  }

  const name = role === 'dialog' ? dialogTitle(element) : labelOf(element);
  return { depth, role, name, node: whole ? numberOf(element) : undefined };
}

/**
 * Whether an element's text nodes are the page's prose, and not a field's value or label.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function showsProse(element, style) {
  if (style.visibility !== 'visible') return false;
  if (isEditor(element) || fits(element, 'textarea')) return false;
  return !(element instanceof HTMLLabelElement && element.control);
}

/**
 * Adds the element's own item, if it has one. Returns the context for its children.
 * @param {Item[]} items
 * @param {Element} element
 * @param {{ role: string, cursor: string }} own
 * @param {OutlineContext} context
 * @param {boolean} whole
 * @returns {OutlineContext}
 */
function outlineOwnItem(items, element, { role, cursor }, context, whole) {
  let { depth, textListed } = context;

  // The cursor is inherited, so only the outermost element that has it counts as clickable.
  const startsPointer = cursor === 'pointer' && context.cursor !== 'pointer';
  const isClickable =
    startsPointer && !textListed && !fits(element, 'label') && !element.querySelector(CONTROLS);
  const isInteractive = CONTROL_ROLES.has(role) || isClickable || role === 'canvas';

  if (isInteractive || OUTLINED_CONTENT_ROLES.has(role)) {
    if (isShown(element) && (isInteractive || labelOf(element))) items.push(itemOf(element, depth));
    // A list's name is not its content, and a label of the greatest length may have been cut.
    const isList = role === 'combobox' || role === 'listbox';
    textListed ||= !isList && labelOf(element).length < LONGEST_LABEL;
  } else if (GROUP_ROLES.has(role)) {
    const group = groupItemOf(element, role, depth, whole);
    if (group) {
      items.push(group);
      depth += 1;
    }
  } else if (whole && role === 'img' && !textListed && nameOf(element)) {
    items.push({ depth, role, name: labelOf(element) });
  }

  return { depth, textListed, cursor };
}

/**
 * Adds the items for an element and everything in it.
 * @param {Item[]} items
 * @param {Element} element
 * @param {OutlineContext} context
 * @param {boolean} whole
 */
function outlineSubtree(items, element, context, whole) {
  const isInsideSvg = element instanceof SVGElement && element.ownerSVGElement;
  if (NOT_CONTENT.has(tagOf(element)) || tagOf(element) === 'option' || isInsideSvg) return;

  const style = getComputedStyle(element);
  const role = roleOf(element);
  // A hidden checkbox or file input may still be worked through its label.
  if (style.display === 'none' && !TOGGLE_ROLES.has(role) && !fits(element, '[type=file]')) {
    return;
  }

  const ownIndex = items.length;
  const inner = outlineOwnItem(items, element, { role, cursor: style.cursor }, context, whole);
  const isCollapsed = element instanceof HTMLDetailsElement && !element.open;
  const listsText = whole && !inner.textListed && !isCollapsed && showsProse(element, style);
  // An editor's text is listed as its value.
  inner.textListed ||= element.hasAttribute('contenteditable') && isEditor(element);

  for (const child of childrenOf(element)) {
    if (child instanceof Element) {
      if (!isCollapsed || tagOf(child) === 'summary') outlineSubtree(items, child, inner, whole);
    } else if (listsText && child instanceof Text) {
      const text = tidy(child.data);
      if (text)
        items.push({ depth: inner.depth, role: 'text', name: cut(text, LONGEST_TEXT_ITEM) });
    }
  }

  // A group with nothing in it says nothing, but that a dialog is open always matters.
  const isEmpty = items.length === ownIndex + 1 && items[ownIndex].role === role;
  if (isEmpty && GROUP_ROLES.has(role) && role !== 'dialog') items.pop();
}

/**
 * Controls and headings in the page's order.
 * @param {boolean} whole Whether to list the page's text and structure too.
 */
function outline(whole) {
  /** @type {Item[]} */
  const items = [];
  if (document.body) {
    outlineSubtree(items, document.body, { depth: 0, textListed: false, cursor: '' }, whole);
  }
  return { document: documentId, title: cut(document.title, LONGEST_LABEL), items };
}

/**
 * An outline of just these elements.
 * @param {Element[]} elements
 */
const flatOutlineOf = (elements) => ({
  document: documentId,
  title: '',
  items: elements.map((element) => itemOf(element, 0)),
});

/**
 * Everything visible that a target matches.
 * @param {Query} query
 */
function itemsMatching(query) {
  const found = atPosition(matching(query), query.nth);
  return flatOutlineOf(found.slice(0, MOST_MATCHING_ITEMS));
}

/**
 * The control at a point, or else whatever is there.
 * @param {number} x
 * @param {number} y
 */
function itemAt(x, y) {
  const hit = elementAt(x, y);
  return flatOutlineOf(hit ? [closestWhere(hit, isControl) ?? hit] : []);
}

/** The element that has the focus, unless the focus is in another frame. */
function itemInFocus() {
  const element = focusedElement() ?? document.documentElement;
  const isInChildFrame = fits(element, 'iframe, frame');
  const isOutsideThisFrame = window !== top && !document.hasFocus();
  return flatOutlineOf(isInChildFrame || isOutsideThisFrame ? [] : [element]);
}

/**
 * The text of an element or of the page, line by line.
 * @param {number | null} node
 */
function readableText(node) {
  const element = node ? liveElement(node) : document.body;
  if (!element) return '';
  if (FIELD_ROLES.has(roleOf(element))) {
    return isSecret(element) ? '' : readElement(numberOf(element));
  }

  // `innerText` does not reach into shadow roots.
  const inShadowRoots = allRoots(element)
    .filter((root) => root instanceof ShadowRoot)
    .flatMap((root) => childElementsOf(root));
  const texts = [];
  for (const part of [element, ...inShadowRoots]) {
    if (part instanceof HTMLElement && part.checkVisibility()) texts.push(part.innerText);
  }

  return texts
    .join('\n')
    .replace(/[ \t]*\n\s*/g, '\n')
    .trim()
    .toWellFormed();
}

/** @param {string} text */
const escapedForHtml = (text) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');

/**
 * The attributes that say what an element is, each with a space before it.
 * @param {Element} element
 */
function compressedAttributes(element) {
  /** @type {{ name: string, value: string }[]} */
  const kept = [...element.attributes].filter(({ name }) => KEPT_ATTRIBUTES.has(name));
  const classes = classesOf(element);
  if (classes.length) kept.push({ name: 'class', value: classes.slice(0, 3).join(' ') });

  return kept
    .map(({ name, value }) => ` ${name}="${escapedForHtml(cut(value, LONGEST_LABEL))}"`)
    .join('');
}

/**
 * HTML without scripts, styles, bare wrappers and most attributes.
 * @param {Node} node
 * @param {Element} outermost Keeps its tag even if it is a bare wrapper.
 * @returns {string}
 */
function compressed(node, outermost) {
  if (node instanceof Text) {
    const text = node.data.replace(/\s+/g, ' ');
    return text === ' ' ? '' : escapedForHtml(text);
  }
  if (!(node instanceof Element) || NOT_CONTENT.has(tagOf(node))) return '';
  if (fits(node, 'svg *, input[type=hidden]')) return '';

  const attributes = compressedAttributes(node);
  const inner = childrenOf(node)
    .map((child) => compressed(child, outermost))
    .join('');
  const isBareWrapper = !attributes && fits(node, 'div, span, slot, svg');
  if (isBareWrapper && node !== outermost) return inner;

  const startTag = `<${tagOf(node)}${attributes}>`;
  return fits(node, 'input, img, br, hr') ? startTag : `${startTag}${inner}</${tagOf(node)}>`;
}

/** @param {string} css */
const compressedHtml = (css) =>
  queryAll(css)
    .slice(0, MOST_HTML_FRAGMENTS)
    .map((element) => compressed(element, element).toWellFormed());

/**
 * @typedef {{ label: string, box: number[] }} Badge
 * @typedef {{ boxes: boolean, labels: boolean, color: string }} BadgeStyle
 */

/** @type {HTMLElement | null} */
let badgeHost = null;

/**
 * A box around an element, with a label above it, or inside it where there is no room above.
 * @param {Badge} badge
 * @param {BadgeStyle} style
 */
function buildBadge({ label, box }, { boxes, labels, color }) {
  const [x, y, width, height] = box;

  const caption = document.createElement('div');
  caption.textContent = label;
  caption.hidden = !labels;
  Object.assign(caption.style, {
    position: 'absolute',
    left: '-2px',
    top: y < BADGE_HEIGHT ? '0' : `-${BADGE_HEIGHT}px`,
    padding: '0 3px',
    font: `bold 11px/${BADGE_HEIGHT}px sans-serif`,
    whiteSpace: 'nowrap',
    color: '#fff',
    backgroundColor: color,
  });

  const frame = document.createElement('div');
  Object.assign(frame.style, {
    position: 'absolute',
    left: `${x}px`,
    top: `${y}px`,
    width: `${width}px`,
    height: `${height}px`,
    outline: boxes ? 'solid 2px' : '',
    color,
  });
  frame.append(caption);
  return frame;
}

/**
 * Draws badges over the page, in place of any that were there.
 * @param {Badge[]} badges
 * @param {BadgeStyle} style
 */
function showBadges(badges, style) {
  badgeHost?.remove();
  if (!badges.length) return;

  // The toolbar's tag keeps the badges out of what is reported about the page. A popover is in the
  // top layer, above any dialog.
  badgeHost = document.createElement(TOOLBAR_TAG);
  badgeHost.popover = 'manual';
  badgeHost.style.cssText = 'all: initial; position: fixed; inset: 0; pointer-events: none';

  const root = badgeHost.attachShadow({ mode: 'closed' });
  for (const badge of badges) root.append(buildBadge(badge, style));

  document.documentElement.append(badgeHost);
  badgeHost.showPopover();
}
