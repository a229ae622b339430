// What a person would call an element, and what surrounds it.

const LONGEST_LABEL = 100;
const LONGEST_LEAD_IN = 40;
const LONGEST_HEADING = 60;
/** An element with this many children is a container, and its text is no label. */
const CHILDREN_OF_CONTAINER = 12;

const HEADINGS = 'h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]';
const FIELDS =
  'input:not([type=hidden], [type=submit], [type=button], [aria-hidden=true]), ' +
  'select:not([aria-hidden=true]), textarea, [contenteditable=true], [role=combobox]';
const LIVE_REGIONS =
  '[aria-live=polite], [aria-live=assertive], [role=status], [role=alert], [role=log]';
const NESTED_POPUPS = '[role=listbox], [role=menu], [role=tooltip]';
const AREAS = wordSet(
  'navigation banner contentinfo complementary main search menu menubar toolbar tablist',
);

/** The keyboard shortcut that a menu shows after an item, such as "Ctrl+S". */
const MENU_SHORTCUT = /(?<=\S)\s+((Ctrl|Alt|Shift|Cmd)\s?\+\s?|[⌘⌥⇧⌃]\s?)+\S{1,6}$/;
/** The asterisk of a required field, before or after its label, and a closing colon. */
const LABEL_PUNCTUATION = /^\*\s+(?=\p{L})|(?<=[^\s:*])[\s:*]+$/gu;

/**
 * Where to look for a field's caption: in how many ancestors, and among which of their siblings.
 * @typedef {object} CaptionSearch
 * @property {number} levels
 * @property {('nextSibling' | 'previousSibling')[]} directions
 */

/** @type {CaptionSearch} */
const CAPTION_OF_FIELD = { levels: 6, directions: ['previousSibling'] };
/**
 * A checkbox's caption is close by, and usually after it.
 * @type {CaptionSearch}
 */
const CAPTION_OF_TOGGLE = { levels: 2, directions: ['nextSibling', 'previousSibling'] };

/** @param {Element} element */
const hasOwnText = (element) =>
  childNodesOf(element).some((node) => node instanceof Text && tidy(node.data));

/**
 * The visible text, without what fields and editors hold.
 * @param {Node} node
 * @returns {string}
 */
function shownText(node) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || NOT_CONTENT.has(tagOf(node))) return '';
  if (fits(node, 'select, textarea, title') || isEditor(node)) return '';

  const { display } = getComputedStyle(node);
  if (display === 'none') return '';

  const text = childrenOf(node).map(shownText).join('');
  const isInline = display === 'inline' || display === 'contents';
  return isInline && tagOf(node) !== 'br' ? text : ` ${text} `;
}

/**
 * The heading of the column that an element stands in, or null if there is none.
 * @param {Element} element
 */
function columnOf(element) {
  const cell = closestTo(element, 'td, th');
  const firstRow = closestTo(cell, 'table')?.rows[0];
  if (!(cell instanceof HTMLTableCellElement) || !firstRow) return null;
  if (firstRow === parentElementOf(cell)) return null;

  const headings = [...firstRow.cells];
  const isInHead = tagOf(parentElementOf(firstRow)) === 'thead';
  if (!isInHead && headings.some((heading) => tagOf(heading) !== 'th')) return null;

  let columnsBefore = 0;
  let previous = cell.previousElementSibling;
  while (previous instanceof HTMLTableCellElement) {
    columnsBefore += previous.colSpan;
    previous = previous.previousElementSibling;
  }

  for (const heading of headings) {
    if (columnsBefore < heading.colSpan) return tidy(shownText(heading));
    columnsBefore -= heading.colSpan;
  }
  return null;
}

/**
 * Whether it is a visible control, or has one inside.
 * @param {Element} element
 */
const showsControl = (element) =>
  [element, ...element.querySelectorAll(CONTROLS)].some(
    (each) => isControl(each) && each.ariaHidden !== 'true' && isRendered(each),
  );

/**
 * The nearest words among an element's siblings in one direction. Null means that the search may
 * go on elsewhere, and '' that it has met something which shows that there is no caption.
 * @param {Element} element
 * @param {'nextSibling' | 'previousSibling'} direction
 */
function captionBeside(element, direction) {
  for (let node = element[direction]; node; node = node[direction]) {
    if (node instanceof Element) {
      // Words beyond another control belong to that one.
      if (showsControl(node)) return null;
      if (fits(node, 'h1') || node.querySelector('h1')) return '';
      if (fits(node, LIVE_REGIONS)) continue;
    }

    const text = tidy(shownText(node));
    if (/\p{L}/u.test(text)) return text.length > LONGEST_LABEL ? '' : text;
  }
  return null;
}

/** The words beside a field, which a person reads as its label although no markup says so. */
const captionOf = perPass((field) => {
  const column = columnOf(field);
  if (column !== null) return cut(column, LONGEST_LABEL);

  const search = TOGGLE_ROLES.has(roleOf(field)) ? CAPTION_OF_TOGGLE : CAPTION_OF_FIELD;
  const isOtherField = (/** @type {Element} */ other) => !holds(field, other) && isRendered(other);

  for (const wrapper of lineage(field).slice(0, search.levels)) {
    // Words beside a group of fields are about the whole group.
    if (wrapper === document.body) break;
    if ([...wrapper.querySelectorAll(FIELDS)].some(isOtherField)) break;

    for (const direction of search.directions) {
      const caption = captionBeside(wrapper, direction);
      if (caption !== null) return caption;
    }
  }
  return '';
});

/**
 * The node just before an element, passing over white space.
 * @param {Element | null} element
 */
function nodeJustBefore(element) {
  const node = element?.previousSibling;
  return tidy(rawTextOf(node)) ? node : element?.previousElementSibling;
}

/**
 * The text just before an element or its parent, unless that is a control or a whole block.
 * @param {Element} element
 */
function termBefore(element) {
  const node = nodeJustBefore(element) ?? nodeJustBefore(parentElementOf(element));
  if (node instanceof Element) {
    if (node.childElementCount > 1 || fits(node, `${CONTROLS}, script, style`)) return '';
  }
  return tidy(rawTextOf(node));
}

/**
 * The words that introduce a value: its column's heading, or the term just before it.
 * @param {Element} element
 */
function leadIn(element) {
  const text = columnOf(element) ?? termBefore(element);
  // Text with digits is probably another value.
  return text.length > LONGEST_LEAD_IN || /\d/.test(text) ? '' : text;
}

/**
 * A name without the live count in "Alerts (3)", or in a badge.
 * @param {Element} element
 * @param {string} name
 */
function withoutCount(element, name) {
  if (!/\d/.test(name)) return name;

  const badge = tidy(rawTextOf(element.querySelector('[class*=badge i], [class*=count i]')));
  const endsInBadge = /^\d{1,3}\+?$/.test(badge) && name.endsWith(badge);
  const rest = endsInBadge
    ? name.slice(0, -badge.length)
    : name.replace(/\s*[([]\s*\d{1,3}(\+|\/\d{1,3})?\s*[)\]]$/, '');

  return /\p{L}/u.test(rest) ? rest.trim() : name;
}

/**
 * A name without an unseen copy of its opening words. Styles add one to keep room for bold type, and
 * an icon may have one as its text, each only for some of the time.
 * @param {Element} element
 * @param {string} name
 */
function withoutEcho(element, name) {
  const [doubled, words] = name.slice(0, LONGEST_LABEL).match(/^(.{2,}) \1(?= |$)/) ?? [];
  if (!doubled || tidy(shownText(element)).includes(doubled)) return name;
  return words + name.slice(doubled.length);
}

/**
 * Whether it is a small number on a ground of its own.
 * @param {Element} element
 */
const isBadge = (element) =>
  /^\d{1,3}\+?$/.test(tidy(rawTextOf(element))) &&
  getComputedStyle(element).backgroundColor !== 'rgba(0, 0, 0, 0)' &&
  parseFloat(getComputedStyle(element).borderTopLeftRadius) > 0;

/**
 * What stands in a field's label without naming it: suggestions, messages, and links to help.
 * @param {Element} field
 * @param {Element} label
 */
function asidesInLabel(field, label) {
  const isToggle = TOGGLE_ROLES.has(roleOf(field));
  const follows = (/** @type {Element} */ part) =>
    holds(label, field) && field.compareDocumentPosition(part) === Node.DOCUMENT_POSITION_FOLLOWING;
  const isAside = (/** @type {Element} */ part) =>
    fits(part, `${NESTED_POPUPS}, ${LIVE_REGIONS}, output`) ||
    (!isToggle && fits(part, 'ul, ol, a[href], button')) ||
    (!isToggle && follows(part) && hasWordsBefore(label, field) && isBlock(part));

  return [...label.querySelectorAll('*')].filter((part) => !holds(part, field) && isAside(part));
}

/** @param {Element} element */
const isBlock = (element) => !/^(inline|contents)/.test(getComputedStyle(element).display);

/**
 * @param {Element} label
 * @param {Element} field One that is inside it.
 */
function hasWordsBefore(label, field) {
  const before = new Range();
  before.setStart(label, 0);
  before.setEndBefore(field);
  return /\p{L}/u.test(before.toString());
}

/**
 * The parts of an element, or of its labels, that come and go while it stays the same.
 * @param {Element} element
 * @param {string} role
 */
function livePartsOf(element, role) {
  if (isFieldRole(role) && labelsOf(element).length) {
    return labelsOf(element).flatMap((label) => asidesInLabel(element, label));
  }
  if (!CONTROL_ROLES.has(role) || isFieldRole(role) || !element.firstElementChild) return [];

  const nested = role === 'treeitem' ? `${NESTED_POPUPS}, [role=group]` : NESTED_POPUPS;
  const hasWords = /\p{L}/u.test(rawTextOf(element));
  return [...element.querySelectorAll('*')].filter(
    (part) => fits(part, nested) || (hasWords && role !== 'option' && isBadge(part)),
  );
}

/**
 * The accessible name, without the parts that change with the element's state.
 * @param {Element} element
 * @param {string} role
 */
function stableNameOf(element, role) {
  // A scripted select may list its current choice among its own labels.
  if (role === 'combobox' && !(element instanceof HTMLInputElement)) {
    const labels = referenced(element, 'aria-labelledby');
    const outside = labels.filter((label) => !holds(element, label));
    if (outside.length < labels.length) return tidy(outside.map(shownText).join(' '));
  }

  // A list may use CSS to add a hint to whichever option is under the pointer.
  if (role === 'option' && !fits(element, 'option, [aria-label], [aria-labelledby]')) {
    const hasHint = getComputedStyle(element, '::after').content !== 'none';
    if (hasHint) return tidy(shownText(element)) || nameOf(element);
  }

  // A part that counts as visited is left out.
  const live = livePartsOf(element, role);
  if (!live.length) return nameOf(element);
  const includesHidden = !element.checkVisibility({ visibilityProperty: true });
  const name = tidy(computeName(element, { visited: new Set(live), includesHidden }, false));
  const isOnlyLink = !name && live.every((part) => fits(part, 'a[href], button'));
  return isOnlyLink ? nameOf(element) : name;
}

/**
 * What a person would call an element that has a role, but no accessible name.
 * @param {Element} element
 * @param {string} role
 */
function fallbackNameOf(element, role) {
  if (isFieldRole(role)) return captionOf(element);
  // An icon font's glyph counts as content, and so keeps the tooltip out of the accessible name.
  if (NAMED_BY_CONTENT.has(role)) return tidy(titleOf(element));
  if (COLLECTIONS.has(role)) return sectionOf(element);
  if (role === 'dialog') return tidy(rawTextOf(element.querySelector(HEADINGS)));
  if (role === 'status' || role === 'alert' || role === 'listitem') return tidy(shownText(element));
  return '';
}

/**
 * What a person would call an element that has no role: mostly its text.
 * @param {Element} element
 */
function plainNameOf(element) {
  const explicit = tidy(element.ariaLabel);
  if (explicit) return explicit;
  const nodeLabel = nodeLabelOf(element);
  if (nodeLabel) return tidy(shownText(nodeLabel));

  const text = element.childElementCount < CHILDREN_OF_CONTAINER ? tidy(shownText(element)) : '';
  return text || nameOf(element);
}

/** The name that targets use: the accessible name, or else the caption or text on the screen. */
const labelOf = perPass((element) => {
  const role = roleOf(element);
  let name = role
    ? stableNameOf(element, role) || fallbackNameOf(element, role)
    : plainNameOf(element);

  if (role.startsWith('menuitem')) name = name.replace(MENU_SHORTCUT, '');
  if (NAMED_BY_CONTENT.has(role)) name = withoutEcho(element, name);
  name = withoutCount(element, name).replace(LABEL_PUNCTUATION, '');
  return cut(name, LONGEST_LABEL);
});

/**
 * The role that targets use. With no ARIA role, it is `text` if there are words, or else `element`.
 * @param {Element} element
 */
const kindOf = (element) => roleOf(element) || (labelOf(element) ? 'text' : 'element');

/**
 * The dialog that an element is in, or is.
 * @type {(element: Element) => Element | null}
 */
const dialogOf = perPass((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return null;
  if (roleOf(element) === 'dialog' || element.ariaModal === 'true') return element;

  const outer = dialogOf(parent);
  if (outer) return outer;

  // Many dialogs have no role. The outermost element that looks like one is taken.
  const hasDialogClass = /modal|dialog/i.test(attribute(element, 'class'));
  return hasDialogClass && getComputedStyle(element).position === 'fixed' ? element : null;
});

/** @param {Element} dialog */
function dialogTitle(dialog) {
  const name = roleOf(dialog) === 'dialog' ? nameOf(dialog) : '';
  return cut(name || tidy(rawTextOf(dialog.querySelector(HEADINGS))), LONGEST_LABEL);
}

/** A dialog that says more than this is a page of its own, and no confirmation. */
const LONGEST_QUESTION = 300;

/**
 * What a dialog that only asks for a confirmation says, apart from its buttons. Empty for an
 * element that is in no such dialog.
 * @param {Element} element
 */
function questionAround(element) {
  const dialog = dialogOf(element);
  if (!dialog || [...dialog.querySelectorAll(FIELDS)].some(takesText)) return '';

  const statements = cellsOf(dialog).filter(
    (cell) => isRendered(cell.element) && !closestWhere(cell.element, isControl),
  );
  const text = statements.map((cell) => cell.text).join(' ');
  return text.length <= LONGEST_QUESTION ? text.toWellFormed() : '';
}

/**
 * The heading that an element is, or that it is a small wrapper for.
 * @param {Element} element
 */
function headingGivenBy(element) {
  if (fits(element, HEADINGS)) return element;

  // The heading of a section, a row or a group of fields does not apply to what follows that.
  if (element.childElementCount >= 4 || fits(element, 'section, article, li, tr')) return null;
  const heading = childElementsOf(element).find((child) => fits(child, HEADINGS));
  return heading && !element.querySelector(FIELDS) ? heading : null;
}

/** For each child, the text of the last heading before it. */
const headingsAmong = perPass((parent) => {
  /** @type {Map<Element, string>} */
  const headings = new Map();
  if (tagOf(parent) === 'tbody') return headings;

  let current = '';
  for (const child of childElementsOf(shadowOf(parent) ?? parent)) {
    headings.set(child, current);
    const heading = headingGivenBy(child);
    if (heading?.checkVisibility()) current = cut(tidy(shownText(heading)), LONGEST_HEADING);
  }
  return headings;
});

/**
 * The heading that an element stands under.
 * @type {(element: Element) => string}
 */
const sectionOf = perPass((element) => {
  const parent = parentOf(element);
  if (!parent) return '';
  return headingsAmong(parent).get(element) || sectionOf(parent);
});

/**
 * The landmark that an element stands in.
 * @type {(element: Element) => string}
 */
const areaOf = perPass((element) => {
  const parent = parentOf(element);
  if (!parent) return '';
  const role = roleOf(parent);
  return AREAS.has(role) ? role : areaOf(parent);
});
