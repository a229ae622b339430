// What a person would call an element, and what surrounds it.

const LONGEST_LABEL = 100;
const HEADINGS = 'h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]';
const FIELDS =
  'input:not([type=hidden], [type=submit], [type=button], [aria-hidden=true]), select:not([aria-hidden=true]), textarea, [contenteditable=true], [role=combobox]';
const LIVE_REGIONS =
  '[aria-live=polite], [aria-live=assertive], [role=status], [role=alert], [role=log]';
const AREAS = wordSet(
  'navigation banner contentinfo complementary main search menu menubar toolbar tablist',
);

/** @param {Element} element */
const hasOwnText = (element) =>
  [...element.childNodes].some((node) => node instanceof Text && tidy(node.data));

/** The text on show, without what fields and editors hold. @param {Node} node @returns {string} */
function shownText(node) {
  if (node instanceof Text) return node.data;
  if (
    !(node instanceof Element) ||
    NOT_CONTENT.has(node.localName) ||
    node.matches('select, textarea, title') ||
    isEditor(node)
  )
    return '';
  const { display } = getComputedStyle(node);
  if (display === 'none') return '';
  const text = childrenOf(node).map(shownText).join('');
  return (display === 'inline' || display === 'contents') && node.localName !== 'br'
    ? text
    : ` ${text} `;
}

/** The heading of the column that an element stands in. @param {Element} element */
function columnOf(element) {
  const cell = element.closest('td, th');
  const head = cell?.closest('table')?.rows[0];
  if (!(cell instanceof HTMLTableCellElement) || !head || head === cell.parentElement) return null;
  if (
    head.parentElement?.localName !== 'thead' &&
    [...head.cells].some((each) => each.localName !== 'th')
  )
    return null;
  let column = 0;
  for (
    let at = cell.previousElementSibling;
    at instanceof HTMLTableCellElement;
    at = at.previousElementSibling
  )
    column += at.colSpan;
  const heading = [...head.cells].find((each) => (column -= each.colSpan) < 0);
  return heading ? tidy(shownText(heading)) : null;
}

/** The words beside a field, which a person reads as its label although nothing ties them to it. */
const captionOf = perPass((field) => {
  const column = columnOf(field);
  if (column !== null) return cut(column, LONGEST_LABEL);
  const toggle = TOGGLE_ROLES.has(roleOf(field));
  for (const at of lineage(field).slice(0, toggle ? 2 : 6)) {
    if (
      at === document.body ||
      [...at.querySelectorAll(FIELDS)].some((other) => !holds(field, other) && isRendered(other))
    )
      break;
    for (const side of /** @type {('nextSibling' | 'previousSibling')[]} */ (
      toggle ? ['nextSibling', 'previousSibling'] : ['previousSibling']
    )) {
      for (let node = at[side]; node; node = node[side]) {
        if (
          node instanceof Element &&
          [node, ...node.querySelectorAll(CONTROLS)].some(
            (other) => isControl(other) && other.ariaHidden !== 'true' && isRendered(other),
          )
        )
          break;
        if (node instanceof Element && (node.matches('h1') || node.querySelector('h1'))) return '';
        if (node instanceof Element && node.matches(LIVE_REGIONS)) continue;
        const text = tidy(shownText(node));
        if (/\p{L}/u.test(text)) return text.length > LONGEST_LABEL ? '' : text;
      }
    }
  }
  return '';
});

/** The words that introduce a value: its column's heading, or the term just before it. @param {Element} element */
function leadIn(element) {
  const before = (/** @type {Element | null} */ at) =>
    tidy(at?.previousSibling?.textContent) ? at?.previousSibling : at?.previousElementSibling;
  const node = before(element) ?? before(element.parentElement);
  const words =
    columnOf(element) ??
    (node instanceof Element &&
    (node.childElementCount > 1 || node.matches(`${CONTROLS}, script, style`))
      ? ''
      : tidy(node?.textContent));
  return words.length > 40 || /\d/.test(words) ? '' : words;
}

/** A name without the live count in "Alerts (3)", or in a badge. @param {Element} element @param {string} name */
function withoutCount(element, name) {
  if (!/\d/.test(name)) return name;
  const badge = tidy(element.querySelector('[class*=badge i], [class*=count i]')?.textContent);
  const rest =
    /^\d{1,3}\+?$/.test(badge) && name.endsWith(badge)
      ? name.slice(0, -badge.length)
      : name.replace(/\s*[([]\s*\d{1,3}\+?\s*[)\]]$/, '');
  return /\p{L}/u.test(rest) ? rest.trim() : name;
}

/** The name that targets use: the accessible name, or else the caption or text that a person sees. */
const labelOf = perPass((element) => {
  const role = roleOf(element);
  let name = nameOf(element);
  if (role === 'combobox' && !(element instanceof HTMLInputElement)) {
    // Dressed-up selects name themselves after their current choice, which changes.
    const labels = referenced(element, 'aria-labelledby');
    if (labels.some((label) => holds(element, label)))
      name = tidy(
        labels
          .filter((label) => !holds(element, label))
          .map(shownText)
          .join(' '),
      );
  }
  // A list may style a hint onto whichever option is under the pointer.
  if (
    role === 'option' &&
    !element.matches('option, [aria-label], [aria-labelledby]') &&
    getComputedStyle(element, '::after').content !== 'none'
  )
    name = tidy(shownText(element)) || name;
  if (!name && (FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role))) name = captionOf(element);
  // An icon font's glyph, or a fixed space, is the accessible name, and says nothing.
  else if (!name && NAMED_BY_CONTENT.has(role)) name = tidy(attribute(element, 'title'));
  else if (!name && COLLECTIONS.has(role)) name = sectionOf(element);
  else if (!name && role === 'dialog') name = tidy(element.querySelector(HEADINGS)?.textContent);
  else if (!name && (role === 'status' || role === 'alert' || role === 'listitem'))
    name = tidy(shownText(element));
  else if (!role)
    name =
      tidy(element.ariaLabel) ||
      (element.childElementCount < 12 && tidy(shownText(element))) ||
      name;
  // A menu may show an item's keyboard shortcut after it.
  if (role.startsWith('menuitem'))
    name = name.replace(/(?<=\S)\s+((Ctrl|Alt|Shift|Cmd)\s?\+\s?|[⌘⌥⇧⌃]\s?)+\S{1,6}$/, '');
  return cut(
    withoutCount(element, name).replace(/^\*\s+(?=\p{L})|(?<=[^\s:*])[\s:*]+$/gu, ''),
    LONGEST_LABEL,
  );
});

/** The role that targets use: anything else with words is `text`. @param {Element} element */
const kindOf = (element) => roleOf(element) || (labelOf(element) ? 'text' : 'element');

/** @type {(element: Element) => Element | null} */
const dialogOf = perPass((element) => {
  const parent = parentOf(element);
  if (!parent || element === document.body) return null;
  if (roleOf(element) === 'dialog' || element.ariaModal === 'true') return element;
  const outer = dialogOf(parent);
  if (outer) return outer;
  return /modal|dialog/i.test(attribute(element, 'class')) &&
    getComputedStyle(element).position === 'fixed'
    ? element
    : null;
});

/** @param {Element} dialog */
const dialogTitle = (dialog) =>
  cut(
    (roleOf(dialog) === 'dialog' && nameOf(dialog)) ||
      tidy(dialog.querySelector(HEADINGS)?.textContent),
    LONGEST_LABEL,
  );

/** For each child, the heading that last came before it. */
const headingsAmong = perPass((parent) => {
  const before = new Map();
  let heading = '';
  for (const child of parent.localName === 'tbody' ? [] : (shadowOf(parent) ?? parent).children) {
    before.set(child, heading);
    const wraps = child.childElementCount < 4 && !child.matches('section, article, li, tr');
    const found = child.matches(HEADINGS)
      ? child
      : wraps && [...child.children].find((inner) => inner.matches(HEADINGS));
    if (found && (found === child || !child.querySelector(FIELDS)) && found.checkVisibility())
      heading = cut(tidy(shownText(found)), 60);
  }
  return before;
});

/** The heading that an element stands under. @type {(element: Element) => string} */
const sectionOf = perPass((element) => {
  const parent = parentOf(element);
  return parent ? headingsAmong(parent).get(element) || sectionOf(parent) : '';
});

/** The landmark that an element stands in. @type {(element: Element) => string} */
const areaOf = perPass((element) => {
  const parent = parentOf(element);
  if (!parent) return '';
  return AREAS.has(roleOf(parent)) ? roleOf(parent) : areaOf(parent);
});
