// Roles and accessible names, as Chrome's accessibility tree gives them.

/** @param {string} list */
const wordSet = (list) => new Set(list.split(' '));

const FIELD_ROLES = wordSet('textbox searchbox combobox spinbutton slider listbox');
const TOGGLE_ROLES = wordSet('checkbox radio switch menuitemcheckbox menuitemradio');
const CONTROL_ROLES = new Set([
  ...FIELD_ROLES,
  ...TOGGLE_ROLES,
  ...wordSet('button link menuitem option tab treeitem'),
]);
const NAMED_BY_CONTENT = new Set([
  ...TOGGLE_ROLES,
  ...wordSet(
    'button link menuitem option tab treeitem heading cell gridcell columnheader rowheader tooltip',
  ),
]);
const KNOWN_ROLES = new Set([
  ...CONTROL_ROLES,
  ...NAMED_BY_CONTENT,
  ...wordSet(
    'alert alertdialog application article banner complementary contentinfo dialog figure form ' +
      'grid group img list listitem log main menu menubar meter navigation progressbar ' +
      'radiogroup region row search separator status table tablist tabpanel timer toolbar tree ' +
      'treegrid',
  ),
]);
const CONTROLS = [
  'a[href], area[href], button, input:not([type=hidden]), select, textarea, summary',
  '[contenteditable]:not([contenteditable=false])',
  ...[...CONTROL_ROLES].map((role) => `[role~=${role}]`),
].join(', ');

/** @type {Record<string, string>} */
const TAG_ROLES = {
  article: 'article',
  aside: 'complementary',
  button: 'button',
  canvas: 'canvas',
  dialog: 'dialog',
  fieldset: 'group',
  figure: 'figure',
  footer: 'contentinfo',
  form: 'form',
  h1: 'heading',
  h2: 'heading',
  h3: 'heading',
  h4: 'heading',
  h5: 'heading',
  h6: 'heading',
  header: 'banner',
  img: 'img',
  li: 'listitem',
  main: 'main',
  meter: 'meter',
  nav: 'navigation',
  ol: 'list',
  option: 'option',
  output: 'status',
  progress: 'progressbar',
  search: 'search',
  section: 'region',
  summary: 'button',
  table: 'table',
  td: 'cell',
  textarea: 'textbox',
  th: 'columnheader',
  tr: 'row',
  ul: 'list',
};

/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: 'button',
  checkbox: 'checkbox',
  file: 'button',
  hidden: '',
  image: 'button',
  number: 'spinbutton',
  radio: 'radio',
  range: 'slider',
  reset: 'button',
  search: 'searchbox',
  submit: 'button',
};

/**
 * Whether it is the root of a rich-text or code editor.
 * @param {Element} element
 */
const isEditor = (element) =>
  element instanceof HTMLElement &&
  element.isContentEditable &&
  !parentElementOf(element)?.isContentEditable;

/**
 * The element's role, or '' when it has none.
 * @param {Element} element
 * @returns {string}
 */
function roleOf(element) {
  const written = element.getAttribute('role');
  const explicit = written?.split(' ').find((role) => KNOWN_ROLES.has(role));
  if (explicit) return explicit === 'alertdialog' ? 'dialog' : explicit;

  if (element instanceof HTMLInputElement) {
    const hasSuggestions = element.list && element.type !== 'range';
    return hasSuggestions ? 'combobox' : (INPUT_ROLES[element.type] ?? 'textbox');
  }
  if (element instanceof HTMLSelectElement) {
    return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  }

  const tag = tagOf(element);
  if (tag === 'a' || tag === 'area') return element.hasAttribute('href') ? 'link' : '';
  if (element.hasAttribute('contenteditable') && isEditor(element)) return 'textbox';
  if (tag === 'th' && fits(element, '[scope=row]')) return 'rowheader';

  // A button can take the focus, so it keeps its role even where the page disclaims it.
  const isPresentational = written === 'presentation' || written === 'none';
  if (isPresentational && tag !== 'button') return '';
  return Object.hasOwn(TAG_ROLES, tag) ? TAG_ROLES[tag] : '';
}

const pageControls = perPage(() => queryAll(CONTROLS));
const controlsByRole = perPage(() => Map.groupBy(pageControls(), roleOf));

/**
 * A selector for all the elements that could have a role.
 * @param {string} role
 */
function selectorForRole(role) {
  if (CONTROL_ROLES.has(role)) return CONTROLS;
  const tags = Object.keys(TAG_ROLES).filter((tag) => TAG_ROLES[tag] === role);
  return ['[role]', 'th', ...tags].join(', ');
}

/**
 * Every element of a role, in the page or in one element.
 * @param {string} role
 * @param {Element} [top]
 */
function withRole(role, top) {
  if (CONTROL_ROLES.has(role) && !top) return controlsByRole().get(role) ?? [];
  return queryAll(selectorForRole(role), top).filter((element) => roleOf(element) === role);
}

/**
 * Whether an element of this role holds a value or a checked state.
 * @param {string} role
 */
const isFieldRole = (role) => FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role);

/** @param {Element} element */
const isControl = (element) => CONTROL_ROLES.has(roleOf(element));

/**
 * The elements that an attribute such as `aria-labelledby` names.
 * @param {Element} element
 * @param {string} name
 */
function referenced(element, name) {
  const elements = [];
  for (const id of attribute(element, name).split(/\s+/)) {
    const found = id ? rootOf(element).getElementById(id) : null;
    if (found) elements.push(found);
  }
  return elements;
}

/**
 * The text that CSS puts before or after an element.
 * @param {Element} element
 * @param {'::before' | '::after'} pseudoElement
 */
function generatedText(element, pseudoElement) {
  const { content, display } = getComputedStyle(element, pseudoElement);
  if (display === 'none' || !content.includes('"') || content.startsWith('url(')) return '';

  // In `content: "★" / "Favourite"`, what follows the slash is the text for a screen reader.
  const spoken = content.split('" / ').at(-1) ?? '';
  const strings = [...spoken.matchAll(/"((?:[^"\\]|\\.)*)"/g)];
  const text = strings
    .map(([, escaped]) => escaped.replace(/\\(["\\])/g, '$1').replace(/\\a ?/g, ' '))
    .join('');
  return display === 'inline' ? text : ` ${text} `;
}

/**
 * The state of computing one accessible name.
 * @typedef {object} NameWalk
 * @property {Set<Element>} visited Each element counts once, which also ends circular references.
 * @property {boolean} includesHidden Whether the walk began at a hidden element.
 * @property {boolean} [viaLabelledBy] Whether `aria-labelledby` led here. It is followed only once.
 */

/**
 * The name that an element's content gives it.
 * @param {Element} element
 * @param {NameWalk} walk
 * @returns {string}
 */
function contentName(element, walk) {
  const parts = childrenOf(element).map((child) => {
    if (child instanceof Text) return child.data;
    if (!(child instanceof Element) || NOT_CONTENT.has(tagOf(child))) return '';

    const { display, visibility } = getComputedStyle(child);
    const isHidden = display === 'none' || visibility !== 'visible';
    if ((isHidden && !walk.includesHidden) || child.ariaHidden === 'true') return '';

    const text = computeName(child, walk, true);
    const isInline = display === 'inline' || display === 'contents';
    const joinsNeighbours = isInline && !fits(child, 'br, img, svg, [aria-label]');
    return joinsNeighbours ? text : ` ${text} `;
  });
  return generatedText(element, '::before') + parts.join('') + generatedText(element, '::after');
}

/**
 * The name of an `<input>` that is a button, with Chrome's defaults.
 * @param {HTMLInputElement} input
 */
function inputButtonName(input) {
  if (input.type === 'file') return titleOf(input) ? '' : 'Choose File';
  if (input.type === 'image') return input.alt || input.value || titleOf(input) || 'Submit';
  if (input.hasAttribute('value')) return input.value;
  if (input.type === 'submit') return 'Submit';
  return input.type === 'reset' ? 'Reset' : '';
}

/**
 * The name that HTML itself gives an element: its labels, alt text or caption.
 * @param {Element} element
 * @param {NameWalk} walk
 */
function nativeName(element, walk) {
  const labels = labelsOf(element)
    .map((label) => computeName(label, walk, true))
    .join(' ');
  if (labels.trim()) return labels;

  if (element instanceof HTMLInputElement && roleOf(element) === 'button') {
    return inputButtonName(element);
  }
  if (fits(element, 'img, area')) return attribute(element, 'alt');
  if (element instanceof SVGElement || fits(element, 'fieldset, table, figure')) {
    const caption = element.querySelector(':scope > :is(legend, caption, figcaption, title)');
    return rawTextOf(caption);
  }
  return '';
}

/**
 * The name that `aria-labelledby` gives an element.
 * @param {Element} element
 * @returns {string}
 */
function labelledByName(element) {
  const names = referenced(element, 'aria-labelledby').map((label) => {
    // An element may list itself among its labels.
    const visited = new Set(label === element ? [] : [element]);
    const walk = { visited, viaLabelledBy: true, includesHidden: !isRendered(label) };
    return computeName(label, walk, true);
  });
  return names.join(' ');
}

/**
 * The last resort for a name: the tooltip or the placeholder.
 * @param {Element} element
 * @param {string} role
 */
function hintName(element, role) {
  const title = titleOf(element);
  // A tooltip that repeats a text box's text is its value, and no name.
  const isValue = role === 'textbox' && tidy(title) === tidy(rawTextOf(element));
  if (title && !isValue) return title;
  return attribute(element, 'placeholder') || attribute(element, 'aria-placeholder');
}

/**
 * Tries the sources of an accessible name in their order of precedence.
 * @param {Element} element
 * @param {NameWalk} walk
 * @param {boolean} nested Whether this is part of another element's name.
 * @returns {string}
 */
function computeName(element, walk, nested) {
  if (walk.visited.has(element)) return '';
  if (!walk.viaLabelledBy) {
    const labelled = labelledByName(element);
    if (labelled.trim()) return labelled;
  }
  walk.visited.add(element);

  const role = roleOf(element);
  if (nested) {
    // Chrome reads a nested field's value here. What a person typed must not end up in a name.
    if (fits(element, 'input, textarea') && FIELD_ROLES.has(role)) return '';
    if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? '';
  }

  const own = attribute(element, 'aria-label').trim() || nativeName(element, walk);
  if (own.trim()) return own;

  if (nested || NAMED_BY_CONTENT.has(role)) {
    const content = contentName(element, walk);
    // Only ASCII white space is blank here: Chrome takes a no-break space for a name.
    const isBlank = !/[^ \t\n\r\f]/.test(content);
    if (!isBlank || (nested && !role)) return content;
  }
  return hintName(element, role);
}

/** The element's accessible name. */
const nameOf = perPass((element) => {
  const includesHidden = !element.checkVisibility({ visibilityProperty: true });
  return tidy(computeName(element, { visited: new Set(), includesHidden }, false));
});

/** @param {Element} element */
const isDisabled = (element) =>
  fits(element, ':disabled') || closestWhere(element, (at) => at.ariaDisabled === 'true') !== null;

/**
 * Whether it is checked, or null if it can't be.
 * @param {Element} element
 * @returns {boolean | null}
 */
function checkedState(element) {
  if (element instanceof HTMLInputElement) {
    if (element.type === 'checkbox' || element.type === 'radio') return element.checked;
  }
  return TOGGLE_ROLES.has(roleOf(element)) ? element.ariaChecked === 'true' : null;
}

/**
 * Whether it is a button that stays pressed.
 * @param {Element} element
 */
const isToggleButton = (element) => element.hasAttribute('aria-pressed');

/**
 * Whether it is checked or pressed, or null if it can be neither.
 * @param {Element} element
 */
const switchedState = (element) =>
  checkedState(element) ?? (isToggleButton(element) ? element.ariaPressed === 'true' : null);
