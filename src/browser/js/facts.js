// One description of an element, for fingerprints, the matcher and the model alike.

/** How many surrounding controls a fingerprint keeps, for the matcher to place the target among. */
const NEIGHBOURS = 8;
const MOST_RIVALS = 60;
const MOST_TWINS = 12;
const MOST_HIDDEN_TWINS = 3;
/** With more controls than this, only those next to the target in the markup are measured. */
const MOST_AROUND = 400;
/** Added to the distance of a control in another dialog, so that it comes after all the rest. */
const OTHER_DIALOG_PIXELS = 1e5;
/** Past this many elements a snapshot keeps only visible ones, and those in scope first. */
const LARGEST_SNAPSHOT = 20_000;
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

/** @param {Element} element */
const isRadioGroup = (element) => fits(element, RADIO_GROUPS);

/**
 * Whether only the cursor shows that an element can be clicked. The cursor is inherited, so this
 * is true of the outermost such element alone.
 * @param {Element} element
 * @param {Element} parent
 */
const isClickableByCursor = (element, parent) =>
  getComputedStyle(element).cursor === 'pointer' &&
  getComputedStyle(parent).cursor !== 'pointer' &&
  !element.querySelector(CONTROLS);

/**
 * Whether everything inside an element is part of its name.
 * @param {Element} element
 */
const ownsItsContent = (element) =>
  (isControl(element) && !isEditor(element)) || fits(element, 'h1, h2, h3, h4, h5, h6');

/**
 * Whether an element that is no control can be a target: a piece of text, a picture to click, a
 * table or a group of choices.
 * @param {Element} element
 */
function standsAlone(element) {
  const parent = parentOf(element);
  if (!parent || NOT_CONTENT.has(tagOf(element))) return false;
  if (fits(element, 'option, optgroup, title') || !element.checkVisibility()) return false;
  if (fits(element, `${NOTABLE_CONTENT}, ${TABLES}`) || isRadioGroup(element)) return true;

  if (nodeLabelOf(element) || (isShape(element) && nameOf(element))) return true;
  if (nodeNamedBy(element) !== element) return false;

  const isTextOrClickable = hasOwnText(element) || isClickableByCursor(element, parent);
  return isTextOrClickable && !closestWhere(parent, ownsItsContent);
}

/**
 * Whether it is text in a table's cell that does not invite a click.
 * @param {Element} element
 */
const isTableText = (element) =>
  closestTo(element, 'tr + tr > td') !== null &&
  !closestTo(element, '[onclick]') &&
  getComputedStyle(element).cursor !== 'pointer';

/**
 * Every control, hidden ones too, and all visible content except what `skips` leaves out.
 * @param {(element: Element) => boolean} skips
 */
const pageElements = (skips) =>
  queryAll('*').filter((element) => {
    if (isControl(element)) return tagOf(element) !== 'option';
    return !skips(element) && standsAlone(element);
  });

/**
 * The scrolled box around an element, if any. A virtual list draws a row only when it is scrolled
 * to.
 * @param {Element} element
 */
function scrollOf(element) {
  const box = closestWhere(parentOf(element), (at) => at.scrollTop > 0);
  if (!box) return null;
  return {
    selector: box === document.scrollingElement ? '' : selectorOf(box),
    top: Math.round(box.scrollTop),
  };
}

/**
 * The same for a box that is scrolled sideways, which may draw only the columns in view.
 * @param {Element} element
 */
function sidewaysScrollOf(element) {
  const box = closestTo(element, GRIDS) && sidewaysBoxOf(element);
  if (!box || box === document.scrollingElement) return null;
  return { selector: selectorOf(box), left: Math.round(box.scrollLeft) };
}

/**
 * Where an element is, or would be, among others in the page's order.
 * @param {Element[]} all
 * @param {Element} element
 */
function indexInPageOrder(all, element) {
  const ownIndex = all.indexOf(element);
  if (ownIndex >= 0) return ownIndex;

  // Positions can't be compared across shadow roots, so the outermost host stands in.
  const host = closestWhere(element, (at) => rootOf(at) === document) ?? element;
  const nextIndex = all.findIndex(
    (other) => host.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  return nextIndex >= 0 ? nextIndex : all.length;
}

/**
 * All the elements, or on a large page the visible ones just before and after `element`.
 * @param {Element[]} all In the page's order.
 * @param {Element} element
 */
function aroundIn(all, element) {
  if (all.length <= MOST_AROUND) return all;

  // An iterator, so that no more elements are measured than are taken.
  const firstShown = (/** @type {Element[]} */ side) =>
    side
      .values()
      .filter(isShown)
      .take(MOST_RIVALS / 2)
      .toArray();
  const index = indexInPageOrder(all, element);
  const before = all.slice(0, index).reverse();
  return [...firstShown(before), ...firstShown(all.slice(index))];
}

/**
 * Everything visible that an element's role and name would find, itself included.
 * @param {Element} element
 */
function alikeOf(element) {
  const role = kindOf(element);
  if (role === 'element') return queryAll(ownSelector(element)).filter(isShown);
  return matching({ role, name: labelOf(element) });
}

/**
 * Whether neither element contains the other.
 * @param {Element} one
 * @param {Element} other
 */
const areDisjoint = (one, other) => !holds(one, other) && !holds(other, one);

/**
 * The hidden controls of the same role and name, which could be taken for the element if they
 * came into view.
 * @param {Element} element
 * @param {ElementFacts} facts
 */
function hiddenTwinsOf(element, { role, label, href }) {
  if (!label || !isControl(element)) return [];

  const isSameLink = (/** @type {Element} */ other) => href && hrefOf(other) === href;
  return mayBeNamed(role, label).filter(
    (other) => !isShown(other) && isNamed(other, label) && !isSameLink(other),
  );
}

/**
 * The visible controls around an element that have other labels, nearest first. For a piece of
 * text, texts with the same markup count too.
 * @param {Element} element
 * @param {ElementFacts} facts
 */
function labelledAround(element, facts) {
  const texts = CONTROL_ROLES.has(facts.role)
    ? []
    : queryAll(ownSelector(element)).filter(hasOwnText);
  const around = new Set([...aroundIn(pageControls(), element), ...aroundIn(texts, element)]);

  const left = facts.rect[0] - scrollX;
  const top = facts.rect[1] - scrollY;
  const distanceTo = (/** @type {Element} */ other) => {
    const box = other.getBoundingClientRect();
    // A vertical distance counts double, since it usually means another row.
    const pixels = Math.hypot(box.x - left, 2 * (box.y - top));
    return dialogOf(other) === dialogOf(element) ? pixels : pixels + OTHER_DIALOG_PIXELS;
  };

  const ownLabel = fold(facts.label);
  return [...around]
    .filter((other) => areDisjoint(other, element) && isShown(other))
    .filter((other) => labelOf(other) && fold(labelOf(other)) !== ownLabel)
    .map((other) => ({ other, distance: distanceTo(other) }))
    .sort((first, second) => first.distance - second.distance)
    .map(({ other }) => other);
}

/**
 * The nearest controls that will still be there on another day. Those in other rows of data may
 * not be.
 * @param {Element} element
 * @param {Element[]} around
 */
function neighboursAmong(element, around) {
  const row = rowOf(element);
  if (!row || rowKind(row) === 'list') return around.slice(0, NEIGHBOURS);

  const allRows = parentElementOf(row) ?? row;
  const outsideOtherRows = around.filter((other) => holds(row, other) || !holds(allRows, other));
  return outsideOtherRows.slice(0, NEIGHBOURS);
}

/**
 * The labels that a heal must not choose, because other controls have them already. Those that
 * share a word with the element's are the likeliest mistakes, and so come first.
 * @param {Element} element
 * @param {Element[]} around
 */
function rivalsAmong(element, around) {
  const words = fold(labelOf(element))
    .split(' ')
    .filter((word) => word.length > 2);
  const similar = around.filter((other) =>
    words.some((word) => fold(labelOf(other)).includes(word)),
  );

  const labels = [...similar.slice(0, MOST_RIVALS / 2), ...around]
    .filter((other) => dialogOf(other) === dialogOf(element))
    .map(labelOf);
  return [...new Set(labels)].slice(0, MOST_RIVALS);
}

/**
 * Mirrors `Description` in Rust: an element, and how it differs from the rest of its page.
 * @param {Element} element
 */
function describe(element) {
  const facts = factsOf(element);
  const alike = alikeOf(element);

  // Another link that does the same is as good as this one, and so is no twin.
  const doesTheSame = (/** @type {Element} */ other) =>
    facts.href && destinationOfLink(other) === destinationOfLink(element);
  const twins = alike.filter((other) => areDisjoint(other, element) && !doesTheSame(other));
  const hiddenTwins = hiddenTwinsOf(element, facts);
  const around = labelledAround(element, facts);

  return {
    element: facts,
    selector: selectorOf(element),
    own_selector: ownSelector(element),
    twins: twins.slice(0, MOST_TWINS).map(factsOf),
    unseen: hiddenTwins.slice(0, MOST_HIDDEN_TWINS).map(factsOf),
    place: [alike.indexOf(element), alike.length],
    near: neighboursAmong(element, around).map(factsOf),
    rivals: rivalsAmong(element, around),
    rows: rowsAround(element, twins),
    question: questionAround(element),
    scroll: scrollOf(element),
    sideways: sidewaysScrollOf(element),
    origin: location.origin,
  };
}

/**
 * Whether an element is a row of data. Outside a table, that takes a low item with several texts
 * in the main content, which leaves out menus and the sections of a layout.
 * @param {Element} element
 */
function isRowOfData(element) {
  const kind = rowKind(element);
  if (!kind) return false;
  if (kind === 'table') return useOfRow(element) === 'record';

  const area = areaOf(element);
  const isInContent = area === '' || area === 'main';
  return isInContent && element.clientHeight < 200 && cellsOf(element).length > 1;
}

/**
 * Whether an element stands in a row of data.
 * @type {(element: Element) => boolean}
 */
const isListed = perPass((element) => {
  if (isRowOfData(element)) return true;
  const parent = parentOf(element);
  return parent !== null && isListed(parent);
});

/**
 * The part of the page that a step's `in` allows.
 * @param {Query | null} within
 * @returns {{ containers: Element[] | null, includes: (element: Element) => boolean }}
 */
function snapshotScope(within) {
  if (!within) return { containers: null, includes: () => true };

  if (within.row && within.sought) {
    const includes = usableFromRow(within.row, !!within.row_only, matching(within.sought));
    return { containers: null, includes };
  }

  const containers = scopesOf(within);
  return {
    containers,
    includes: (element) => containers.some((container) => belongsTo(container, element)),
  };
}

/**
 * The page as the matcher and the model see it. Mirrors `Snapshot` in Rust.
 * @param {Query | null} within
 * @param {boolean} lean Whether to leave out the text of tables, except inside `within`.
 */
function snapshot(within, lean) {
  const { containers, includes } = snapshotScope(within);
  let elements = pageElements(
    (element) => lean && isTableText(element) && !(containers && includes(element)),
  );

  if (elements.length > LARGEST_SNAPSHOT) {
    const inside = elements.filter(includes);
    const outside = elements.filter((element) => !includes(element));
    elements = [...inside, ...outside].filter(isShown).slice(0, LARGEST_SNAPSHOT);
  }

  const modal = topModal();
  return {
    address: location.href,
    title: cut(document.title, LONGEST_LABEL),
    scopes: containers?.length ?? 1,
    modal: modal && numberOf(modal),
    elements: elements.map((element) => ({
      ...factsOf(element),
      outside: !includes(element),
      in_row: isListed(element),
      behind: modal ? !holds(modal, element) : false,
    })),
  };
}
