// One description of an element, for fingerprints, the matcher and the model alike.

const LONGEST_HREF = 200;

const TEST_IDS = ['data-testid', 'data-test-id', 'data-test', 'data-cy', 'data-qa'];
const DECLARED_SECRET =
  'input:is([autocomplete~=one-time-code], [autocomplete~=cc-number], [autocomplete~=cc-csc], ' +
  '[autocomplete$=-password])';
/** No secret is chosen from a list, or searched for. */
const SUGGESTING =
  '[role=combobox], [role=combobox] *, [aria-autocomplete=list], [aria-autocomplete=both], ' +
  '[aria-haspopup=listbox], [list], [type=search], [role=searchbox]';
/** A form has at most this many fields for a new password: the old one, and the new one twice. */
const MOST_NEW_PASSWORDS = 3;
/** These only ever keep a secret a secret. */
const SECRET_WORDS = /pass|pwd|secret|token|\bpin\b|\bkey\b|kennwort|contrase|senha/i;
const SUBMIT_BUTTONS =
  'input:is([type=submit], [type=image]), button:not([type=button], [type=reset])';
const DECLARED_OPENERS =
  'summary, [aria-expanded], [aria-haspopup]:not([aria-haspopup=false]), [role=tab], ' +
  ':is([data-toggle], [data-bs-toggle]):not([data-toggle=tooltip])';
const EXPANDED_OPENERS =
  '[aria-expanded=true], [role=tab][aria-selected=true], details[open] > summary';
const RADIO_GROUPS =
  '[role=radiogroup], :is(fieldset, [role=group]):has([type=radio])' +
  ':not(:has(fieldset, [role=group], [role=radiogroup]))';
/** Content that can be a target even though it has no text of its own. */
const NOTABLE_CONTENT =
  '[role=status], [role=alert], output, canvas, :is(h1, h2, h3, h4, h5, h6), ' +
  ':is(ul, ol, [role=list]):is([aria-label], [aria-labelledby])';

/** An id or class with a serial number, a hash, or the prefix of a framework's generated names. */
const GENERATED_TOKEN = new RegExp(
  [
    /\d{3}/,
    /^(ember|mui|react|radix|headlessui|ng|css|sc|jss|yui|ext|ui-id|id|tippy|el)[-_]?[\w-]*\d/,
    /^(css|sc)-/,
    /_r_/,
    /[a-z]\d+[a-z]+\d/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'i',
);
const STATE_CLASS =
  /focus|hover|active|selected|checked|open|dirty|touched|pristine|valid|blank|empty|chosen|drag/i;

/**
 * Fields that are or ever were secret. "Show password" changes a field's type.
 * @type {WeakSet<Element>}
 */
const secretFields = new WeakSet();

/**
 * Whether a field claims to be for a secret only to keep the browser's own suggestions away.
 * @param {Element} field
 */
function onlyFendsOffAutofill(field) {
  const claim = 'input[autocomplete=new-password]:not([type=password])';
  if (!fits(field, claim) || isCalledSecret(field)) return false;
  if (fits(field, SUGGESTING)) return true;

  const others = [...rootOf(field).querySelectorAll(claim)];
  return others.filter((other) => !isCalledSecret(other)).length > MOST_NEW_PASSWORDS;
}

/** @param {Element} field */
const isCalledSecret = (field) =>
  SECRET_WORDS.test(`${labelOf(field)} ${attribute(field, 'name')} ${attribute(field, 'id')}`);

/** @param {Element} element */
function isSecret(element) {
  const isDeclared = fits(element, DECLARED_SECRET) && !onlyFendsOffAutofill(element);
  if (isDeclared || fits(element, 'input[type=password]')) secretFields.add(element);
  return secretFields.has(element);
}

/**
 * Whether an id or class looks written by a person, and so will be there next time.
 * @param {string} token
 */
const isDurable = (token) =>
  /^[a-z_][\w-]*$/i.test(token) && token.length < 60 && !GENERATED_TOKEN.test(token);

/**
 * The classes that elements had before the pointer came near. Only a recording notes them.
 * @type {Map<Element, string[]>}
 */
const restingClasses = new Map();

/**
 * The classes that name the element, and not its state.
 * @param {Element} element
 */
function classesOf(element) {
  const names = restingClasses.get(element) ?? [...element.classList];
  return names.filter((name) => isDurable(name) && !STATE_CLASS.test(name));
}

/**
 * The picture that an element is, or that a small element shows.
 * @param {Element} element
 */
function iconElementOf(element) {
  if (fits(element, 'img, svg')) return element;
  if (element.childElementCount >= 5) return null;
  return element.querySelector('svg, img, i, [class*=icon]');
}

/**
 * Identifies an element's picture: by its file or its markup, or else by the start of its outline.
 * @param {Element} element
 */
function iconOf(element) {
  const icon = iconElementOf(element);
  if (!icon) return '';

  const source = icon.getAttribute('src') ?? icon.querySelector('use')?.getAttribute('href') ?? '';
  const file = /^(data|blob):/.test(source) ? '' : source.split('?')[0].split(/[/#]/).at(-1);
  const name =
    file ||
    attribute(icon, 'data-icon') ||
    attribute(icon, 'data-testid') ||
    classesOf(icon).join(' ') ||
    icon.querySelector('path')?.getAttribute('d');
  return cut(name ?? '', 48);
}

/** Each child's position among its siblings of the same tag, from 1. */
const placesAmong = perPass((parent) => {
  const counts = new Map();
  const places = new Map();
  for (const child of [...childElementsOf(parent), ...childElementsOf(shadowOf(parent))]) {
    const place = (counts.get(tagOf(child)) ?? 0) + 1;
    counts.set(tagOf(child), place);
    places.set(child, place);
  }
  return places;
});

/**
 * The way from the body to an element, such as `/main/ul/li[3]`.
 * @type {(element: Element) => string}
 */
const pathOf = perPass((element) => {
  const parent = parentElementOf(element) ?? parentOf(element);
  if (!parent || element === document.body) return '';

  const place = placesAmong(parent).get(element);
  const suffix = place > 1 ? `[${place}]` : '';
  return `${pathOf(parent)}/${tagOf(element)}${suffix}`;
});

/**
 * A link's address, relative where it stays on this origin.
 * @param {Element} element
 */
function hrefOf(element) {
  if (!(element instanceof HTMLAnchorElement || element instanceof HTMLAreaElement)) return '';

  const written = attribute(element, 'href');
  const leadsNowhere = /^(#?$|javascript:|data:|blob:)/.test(written);
  if (leadsNowhere) return '';
  if (written.startsWith('#')) return cut(written, LONGEST_HREF);

  const isLocal = element.origin === location.origin;
  const address = isLocal ? element.pathname + element.search + element.hash : element.href;
  return cut(address, LONGEST_HREF);
}

/**
 * A text that is equal for two links only if they do the same. That is their address, with the
 * row's number added where a script may make the link act on its row.
 * @param {Element} element
 */
function destinationOfLink(element) {
  const href = hrefOf(element);
  if (!href || !isListed(element)) return href;

  const isScripted =
    href.startsWith('#') ||
    element.hasAttribute('onclick') ||
    href === location.pathname + location.search;
  const row = rowOf(element);
  const mayActOnRow = isScripted || fits(row, TABLE_ROWS);
  return mayActOnRow ? `${href} ${numberOf(row ?? element)}` : href;
}

/**
 * The texts about an element other than its label. One that only repeats the label is left empty.
 * @param {Element} element
 * @param {string} role
 * @param {string} label
 */
function otherTextsOf(element, role, label) {
  let text = '';
  let caption = '';
  if (isFieldRole(role)) {
    caption = captionOf(element);
  } else {
    const hasText = CONTROL_ROLES.has(role) || role === 'status' || role === 'alert';
    if (hasText) text = cut(tidy(shownText(element)), LONGEST_LABEL);
    if (!CONTROL_ROLES.has(role)) caption = leadIn(element);
  }

  const columns = fits(element, TABLES) ? columnsOf(element).join(' ') : '';
  const fullHint = columns || attribute(element, 'placeholder') || titleOf(element);
  const hint = cut(tidy(fullHint), LONGEST_LABEL);

  return {
    text: text === label ? '' : text,
    hint: hint === label ? '' : hint,
    caption: fold(caption) === fold(label) ? '' : caption,
  };
}

/** @param {HTMLFormElement} form */
const formNameOf = (form) =>
  [attribute(form, 'id'), attribute(form, 'name')].find(isDurable) ?? 'form';

/**
 * What the page's own code calls an element. A shape has nothing else to be known by, so any of its
 * data will do.
 * @param {Element} element
 */
function testIdOf(element) {
  const testId = TEST_IDS.map((name) => attribute(element, name)).find(Boolean);
  if (testId || !(element instanceof SVGElement && isShape(element))) return testId ?? '';
  return Object.values(element.dataset).find((value) => value && isDurable(value)) ?? '';
}

/**
 * Mirrors `Element` in Rust. It never holds what was typed.
 * @param {Element} element
 */
function factsOf(element) {
  const box = shownBoxOf(element);
  const role = kindOf(element);
  const label = labelOf(element);
  const { text, hint, caption } = otherTextsOf(element, role, label);

  const id = attribute(element, 'id');
  const hasFixedValue = fits(element, 'button, input:is([type=checkbox], [type=radio])');
  const dialog = dialogOf(element);
  const form = closestTo(element, 'form');

  return {
    node: numberOf(element),
    role,
    label,
    tag: tagOf(element),
    type: element instanceof HTMLInputElement ? element.type : '',
    id: isDurable(id) ? id : '',
    field: cut(attribute(element, 'name'), 60),
    class: classesOf(element).slice(0, 6).join(' '),
    href: hrefOf(element),
    test_id: cut(testIdOf(element), 60),
    value: hasFixedValue ? cut(attribute(element, 'value'), 40) : '',
    icon: isFieldRole(role) ? '' : iconOf(element),
    text,
    hint,
    caption,
    section: sectionOf(element),
    dialog: dialog && dialogTitle(dialog),
    area: areaOf(element),
    form: form ? formNameOf(form) : '',
    submits: form !== null && fits(element, SUBMIT_BUTTONS),
    opens: fits(element, DECLARED_OPENERS),
    toggles: isToggleButton(element),
    path: pathOf(element),
    rect: [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round),
    secret: isSecret(element),
    focused: element === focusedElement(),
    hidden: !isShown(element),
    disabled: isDisabled(element),
    open: fits(element, EXPANDED_OPENERS),
  };
}

/** @typedef {ReturnType<typeof factsOf>} ElementFacts */
