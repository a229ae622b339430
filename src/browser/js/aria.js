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
    'alert alertdialog application article banner ' +
      'complementary contentinfo dialog figure form grid group img list listitem log main menu menubar meter navigation ' +
      'progressbar radiogroup region row search separator status table tablist tabpanel timer toolbar tree treegrid',
  ),
]);
const CONTROLS =
  'a[href], button, input:not([type=hidden]), select, textarea, summary, [contenteditable]:not([contenteditable=false]), ' +
  [...CONTROL_ROLES].map((role) => `[role~=${role}]`).join(', ');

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

/** The root of a rich-text or code editor. @param {Element} element */
const isEditor = (element) =>
  element instanceof HTMLElement &&
  element.isContentEditable &&
  !element.parentElement?.isContentEditable;

/** The element's role, or '' when it has none. @param {Element} element @returns {string} */
function roleOf(element) {
  const [roles, tag] = [element.getAttribute('role'), element.localName];
  const written = roles?.split(' ').find((role) => KNOWN_ROLES.has(role));
  if (written) return written === 'alertdialog' ? 'dialog' : written;
  if (element instanceof HTMLInputElement)
    return element.list && element.type !== 'range'
      ? 'combobox'
      : (INPUT_ROLES[element.type] ?? 'textbox');
  if (element instanceof HTMLSelectElement)
    return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  if (tag === 'a' || tag === 'area') return element.hasAttribute('href') ? 'link' : '';
  if (element.hasAttribute('contenteditable') && isEditor(element)) return 'textbox';
  if (tag === 'th' && element.matches('[scope=row]')) return 'rowheader';
  if ((roles === 'presentation' || roles === 'none') && tag !== 'button') return '';
  return Object.hasOwn(TAG_ROLES, tag) ? TAG_ROLES[tag] : '';
}

const pageControls = perPage(() => queryAll(CONTROLS));
const controlsByRole = perPage(() => Map.groupBy(pageControls(), roleOf));

/** Every element of a role, in the page or in one element. @param {string} role @param {Element} [top] */
function withRole(role, top) {
  if (CONTROL_ROLES.has(role) && !top) return controlsByRole().get(role) ?? [];
  const selector = CONTROL_ROLES.has(role)
    ? CONTROLS
    : ['[role]', 'th', ...Object.keys(TAG_ROLES).filter((tag) => TAG_ROLES[tag] === role)].join(
        ', ',
      );
  return queryAll(selector, top).filter((element) => roleOf(element) === role);
}

/** @param {Element} element */
const isControl = (element) => CONTROL_ROLES.has(roleOf(element));

/** The elements that an attribute such as `aria-labelledby` names. @param {Element} element @param {string} name */
const referenced = (element, name) =>
  attribute(element, name)
    .split(/\s+/)
    .flatMap((id) => (id && rootOf(element).getElementById(id)) || []);

/** @param {Element} element @param {string} side */
function generatedText(element, side) {
  const { content, display } = getComputedStyle(element, side);
  if (display === 'none' || !content.includes('"') || content.startsWith('url(')) return '';
  const text = [...(content.split('" / ').at(-1) ?? '').matchAll(/"((?:[^"\\]|\\.)*)"/g)]
    .map((part) => part[1].replace(/\\(["\\])/g, '$1').replace(/\\a ?/g, ' '))
    .join('');
  return display === 'inline' ? text : ` ${text} `;
}

/**
 * @typedef {object} Naming
 * @property {Set<Element>} visited
 * @property {boolean} hiddenToo
 * @property {boolean} [followed] Whether `aria-labelledby` led here.
 */

/** @param {Element} element @param {Naming} naming @returns {string} */
function contentName(element, naming) {
  const parts = childrenOf(element).map((child) => {
    if (child instanceof Text) return child.data;
    if (!(child instanceof Element) || NOT_CONTENT.has(child.localName)) return '';
    const { display, visibility } = getComputedStyle(child);
    if (!naming.hiddenToo && (display === 'none' || visibility !== 'visible')) return '';
    if (child.ariaHidden === 'true') return '';
    const text = computeName(child, naming, true);
    const inline =
      (display === 'inline' || display === 'contents') &&
      !child.matches('br, img, svg, [aria-label]');
    return inline ? text : ` ${text} `;
  });
  return generatedText(element, '::before') + parts.join('') + generatedText(element, '::after');
}

/** What the markup's own means call an element: labels, alt text, captions. @param {Element} element @param {Naming} naming */
function nativeName(element, naming) {
  const labels = labelsOf(element)
    .map((label) => computeName(label, naming, true))
    .join(' ');
  if (labels.trim()) return labels;
  if (element instanceof HTMLInputElement && roleOf(element) === 'button') {
    if (element.type === 'file') return element.title ? '' : 'Choose File';
    if (element.type === 'image') return element.alt || element.value || element.title || 'Submit';
    return element.hasAttribute('value')
      ? element.value
      : ({ submit: 'Submit', reset: 'Reset' }[element.type] ?? '');
  }
  if (element.matches('img, area')) return attribute(element, 'alt');
  const caption =
    element.matches('fieldset, table, figure, svg') &&
    element.querySelector(':scope > :is(legend, caption, figcaption, title)');
  return caption ? (caption.textContent ?? '') : '';
}

/** @param {Element} element @param {Naming} naming @param {boolean} nested @returns {string} */
function computeName(element, naming, nested) {
  if (naming.visited.has(element)) return '';
  if (!naming.followed) {
    const text = referenced(element, 'aria-labelledby')
      .map((label) =>
        computeName(
          label,
          {
            visited: new Set(label === element ? [] : [element]),
            followed: true,
            hiddenToo: !isRendered(label),
          },
          true,
        ),
      )
      .join(' ');
    if (text.trim()) return text;
  }
  naming.visited.add(element);
  const role = roleOf(element);
  // Chrome reads a nested field's value here. What a person typed must not end up in a name.
  if (nested && element.matches('input, textarea') && FIELD_ROLES.has(role)) return '';
  if (nested && element instanceof HTMLSelectElement)
    return element.selectedOptions[0]?.label ?? '';
  const own = attribute(element, 'aria-label').trim() || nativeName(element, naming);
  if (own.trim()) return own;
  const content = nested || NAMED_BY_CONTENT.has(role) ? contentName(element, naming) : '';
  if (/[^ \t\n\r\f]/.test(content) || (nested && !role)) return content;
  // A tooltip that repeats a box's text is its value, and no name.
  const repeats =
    role === 'textbox' && tidy(attribute(element, 'title')) === tidy(element.textContent);
  return (
    (!repeats && attribute(element, 'title')) ||
    attribute(element, 'placeholder') ||
    attribute(element, 'aria-placeholder')
  );
}

const nameOf = perPass((element) =>
  tidy(
    computeName(
      element,
      { visited: new Set(), hiddenToo: !element.checkVisibility({ visibilityProperty: true }) },
      false,
    ),
  ),
);

/** @param {Element} element */
const isDisabled = (element) =>
  element.matches(':disabled') ||
  closestWhere(element, (at) => at.ariaDisabled === 'true') !== null;

/** @param {Element} element @returns {boolean | null} */
function checkedState(element) {
  if (
    element instanceof HTMLInputElement &&
    (element.type === 'checkbox' || element.type === 'radio')
  )
    return element.checked;
  return TOGGLE_ROLES.has(roleOf(element)) ? element.ariaChecked === 'true' : null;
}
