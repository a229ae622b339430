// One description of an element, for fingerprints, the matcher and the model alike.

/** How many surrounding controls a fingerprint keeps. The matcher finds them again and places the target among them. */
const NEIGHBOURS = 8;
const MOST_RIVALS = 60;
const MOST_TWINS = 12;
/** On a page with more controls than this, neighbours and rivals are looked for only in the markup around the target. */
const MOST_AROUND = 400;
/** Past this many elements a snapshot keeps those in scope and on show first. */
const LARGEST_SNAPSHOT = 20_000;
const TEST_IDS = ['data-testid', 'data-test-id', 'data-test', 'data-cy', 'data-qa'];

/** Fields that are or ever were secret. @type {WeakSet<Element>} */
const secretFields = new WeakSet();

/** @param {Element} element */
function isSecret(element) {
  if (
    element.matches(
      'input:is([type=password], [autocomplete~=one-time-code], [autocomplete~=cc-number], [autocomplete~=cc-csc], [autocomplete$=-password])',
    )
  )
    secretFields.add(element);
  return secretFields.has(element);
}

/** Whether an id or class looks written by a person, and so will be there next time. @param {string} token */
const isDurable = (token) =>
  /^[a-z_][\w-]*$/i.test(token) &&
  token.length < 60 &&
  !/\d{3}|^(ember|mui|react|radix|headlessui|ng|css|sc|jss|yui|ext|ui-id|id|tippy|el)[-_]?[\w-]*\d|^(css|sc)-|_r_|[a-z]\d+[a-z]+\d/i.test(
    token,
  );

/** Classes that name the element, not its state. @param {Element} element */
const classesOf = (element) =>
  [...element.classList].filter(
    (name) =>
      isDurable(name) &&
      !/focus|hover|active|selected|checked|open|dirty|touched|pristine|valid|blank|empty|chosen|drag/i.test(
        name,
      ),
  );

/** What picture an element shows, by the picture's own name or outline. @param {Element} element */
function iconOf(element) {
  const icon = element.matches('img, svg')
    ? element
    : element.childElementCount < 5 && element.querySelector('svg, img, i, [class*=icon]');
  if (!icon) return '';
  const source = icon.getAttribute('src') ?? icon.querySelector('use')?.getAttribute('href') ?? '';
  const file = source.startsWith('data:') ? '' : source.split('?')[0].split(/[/#]/).at(-1);
  return cut(
    file ||
      attribute(icon, 'data-icon') ||
      attribute(icon, 'data-testid') ||
      classesOf(icon).join(' ') ||
      (icon.querySelector('path')?.getAttribute('d') ?? ''),
    48,
  );
}

/** Each child's place among its siblings of the same tag. */
const placesAmong = perPass((parent) => {
  const counts = new Map();
  return new Map(
    [...parent.children, ...(shadowOf(parent)?.children ?? [])].map((child) => {
      counts.set(child.localName, (counts.get(child.localName) ?? 0) + 1);
      return [child, counts.get(child.localName)];
    }),
  );
});

/** @type {(element: Element) => string} */
const pathOf = perPass((element) => {
  const parent = element.parentElement ?? parentOf(element);
  if (!parent || element === document.body) return '';
  const place = placesAmong(parent).get(element);
  return `${pathOf(parent)}/${element.localName}${place > 1 ? `[${place}]` : ''}`;
});

/** A link's address, relative where it stays on this origin. @param {Element} element */
function hrefOf(element) {
  const written = attribute(element, 'href');
  if (!(element instanceof HTMLAnchorElement) || /^(#?$|javascript:|data:|blob:)/.test(written))
    return '';
  if (written.startsWith('#')) return cut(written, 200);
  return cut(
    element.origin === location.origin
      ? element.pathname + element.search + element.hash
      : element.href,
    200,
  );
}

/** A link's address where that says all that it does, so that any other link to it does the same. In a row, a script may act on the row. @param {Element} element */
function destinationOfLink(element) {
  const href = hrefOf(element);
  const scripted =
    href.startsWith('#') ||
    element.hasAttribute('onclick') ||
    href === location.pathname + location.search;
  return href && isListed(element) && (scripted || rowOf(element)?.matches(TABLE_ROWS))
    ? `${href} ${numberOf(rowOf(element) ?? element)}`
    : href;
}

/** Mirrors `Element` in Rust. It never holds what was typed. @param {Element} element */
function factsOf(element) {
  const box = (
    isRendered(element) ? element : (labelsOf(element)[0] ?? element)
  ).getBoundingClientRect();
  const role = kindOf(element);
  const label = labelOf(element);
  const dialog = dialogOf(element);
  const form = element.closest('form');
  const field = FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role);
  const text =
    field || !(CONTROL_ROLES.has(role) || role === 'status' || role === 'alert')
      ? ''
      : cut(tidy(shownText(element)), LONGEST_LABEL);
  const caption = field ? captionOf(element) : CONTROL_ROLES.has(role) ? '' : leadIn(element);
  const columns = element.matches(TABLES) ? columnsOf(element).join(' ') : '';
  const hint = cut(
    tidy(columns || attribute(element, 'placeholder') || attribute(element, 'title')),
    LONGEST_LABEL,
  );
  return {
    node: numberOf(element),
    role,
    label,
    tag: element.localName,
    type: element instanceof HTMLInputElement ? element.type : '',
    id: isDurable(attribute(element, 'id')) ? attribute(element, 'id') : '',
    field: cut(attribute(element, 'name'), 60),
    class: classesOf(element).slice(0, 6).join(' '),
    href: hrefOf(element),
    test_id: cut(TEST_IDS.map((name) => attribute(element, name)).find(Boolean) ?? '', 60),
    value: element.matches('button, input:is([type=checkbox], [type=radio])')
      ? cut(attribute(element, 'value'), 40)
      : '',
    icon: field ? '' : iconOf(element),
    text: text === label ? '' : text,
    hint: hint === label ? '' : hint,
    caption: fold(caption) === fold(label) ? '' : caption,
    section: sectionOf(element),
    dialog: dialog && dialogTitle(dialog),
    area: areaOf(element),
    form: form ? ([attribute(form, 'id'), attribute(form, 'name')].find(isDurable) ?? 'form') : '',
    submits:
      !!form &&
      element.matches(
        'input:is([type=submit], [type=image]), button:not([type=button], [type=reset])',
      ),
    opens: element.matches(
      'summary, [aria-expanded], [aria-haspopup]:not([aria-haspopup=false]), [role=tab], :is([data-toggle], [data-bs-toggle]):not([data-toggle=tooltip])',
    ),
    path: pathOf(element),
    rect: [box.x + scrollX, box.y + scrollY, box.width, box.height].map(Math.round),
    secret: isSecret(element),
    focused: element === focusedElement(),
    hidden: !isShown(element),
    disabled: isDisabled(element),
    open: element.matches(
      '[aria-expanded=true], [role=tab][aria-selected=true], details[open] > summary',
    ),
  };
}

/** The shortest CSS that names an element by its own traits. It may match others too. @param {Element} element */
function ownSelector(element) {
  const tag = CSS.escape(element.localName);
  const key = [...TEST_IDS, 'name'].find((name) => isDurable(attribute(element, name)));
  if (key) return `${tag}[${key}=${attribute(element, key)}]`;
  return (
    tag +
    classesOf(element)
      .slice(0, 3)
      .map((name) => `.${CSS.escape(name)}`)
      .join('')
  );
}

/** CSS that matches only this element in its document or shadow root. @param {Element} element */
function selectorOf(element) {
  const root = rootOf(element);
  let selector = '';
  for (let at = /** @type {Element | null} */ (element); at; at = at.parentElement) {
    const id = attribute(at, 'id');
    let part = isDurable(id) ? `#${CSS.escape(id)}` : ownSelector(at);
    const siblings = [...(at.parentNode?.children ?? [])];
    if (siblings.some((sibling) => sibling !== at && sibling.matches(part)))
      part += `:nth-child(${siblings.indexOf(at) + 1})`;
    selector = selector ? `${part} > ${selector}` : part;
    if (root.querySelectorAll(selector).length === 1) break;
  }
  return selector;
}

/** @param {Element} element */
const isRadioGroup = (element) =>
  element.matches(
    '[role=radiogroup], :is(fieldset, [role=group]):has([type=radio]):not(:has(fieldset, [role=group], [role=radiogroup]))',
  );

/** Whether an element is a piece of text, a picture to click or a group of choices, outside any control. @param {Element} element */
function standsAlone(element) {
  const parent = parentOf(element);
  if (
    !parent ||
    NOT_CONTENT.has(element.localName) ||
    element.matches('option, optgroup, title') ||
    !element.checkVisibility()
  )
    return false;
  if (
    element.matches(
      `[role=status], [role=alert], output, canvas, :is(h1, h2, h3, h4, h5, h6), ${TABLES}, :is(ul, ol, [role=list]):is([aria-label], [aria-labelledby])`,
    )
  )
    return true;
  if (isRadioGroup(element)) return true;
  const pointer = () =>
    getComputedStyle(element).cursor === 'pointer' &&
    getComputedStyle(parent).cursor !== 'pointer' &&
    !element.querySelector(CONTROLS);
  return (
    (hasOwnText(element) || pointer()) &&
    !closestWhere(
      parent,
      (at) => (isControl(at) && !isEditor(at)) || at.matches('h1, h2, h3, h4, h5, h6'),
    )
  );
}

/** Text in a table's cell that does not invite a click. @param {Element} element */
const isTableText = (element) =>
  !!element.closest('tr + tr > td') &&
  !element.closest('[onclick]') &&
  getComputedStyle(element).cursor !== 'pointer';

/** Every control, hidden ones too, and every piece of text on show but what `skips` leaves out. @param {(element: Element) => boolean} skips */
const pageElements = (skips) =>
  queryAll('*').filter((element) =>
    isControl(element) ? element.localName !== 'option' : !skips(element) && standsAlone(element),
  );

/** The scrolled box around an element, if any: a virtual list draws a row only when it is scrolled to. @param {Element} element */
function scrollOf(element) {
  const box = closestWhere(parentOf(element), (at) => at.scrollTop > 0);
  return (
    box && {
      selector: box === document.scrollingElement ? '' : selectorOf(box),
      top: Math.round(box.scrollTop),
    }
  );
}

/** Of elements in the page's order: all, or on a large page those just before and after `element`. @param {Element[]} all @param {Element} element */
function aroundIn(all, element) {
  if (all.length <= MOST_AROUND) return all;
  const host = (/** @type {Element} */ inner) =>
    lineage(inner).find((at) => rootOf(at) === document) ?? inner;
  let index = all.indexOf(element);
  if (index < 0)
    index = all.findIndex(
      (other) => host(element).compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING,
    );
  if (index < 0) index = all.length;
  const shown = (/** @type {Element[]} */ side) =>
    side
      .values()
      .filter(isShown)
      .take(MOST_RIVALS / 2)
      .toArray();
  return [...shown(all.slice(0, index).reverse()), ...shown(all.slice(index))];
}

/** The element and everything on show that its role and name would find too. @param {Element} element */
const alikeOf = (element) =>
  kindOf(element) === 'element'
    ? queryAll(ownSelector(element)).filter(isShown)
    : matching({ role: kindOf(element), name: labelOf(element) });

/** Mirrors `Description` in Rust: an element, and how it differs from the rest of its page. @param {Element} element */
function describe(element) {
  const facts = factsOf(element);
  const alike = alikeOf(element);
  const twins = alike.filter(
    (other) =>
      !holds(other, element) &&
      !holds(element, other) &&
      !(facts.href && destinationOfLink(other) === destinationOfLink(element)),
  );
  const unseen =
    facts.label && isControl(element)
      ? mayBeNamed(facts.role, facts.label).filter(
          (other) =>
            !isShown(other) &&
            isNamed(other, facts.label) &&
            !(facts.href && hrefOf(other) === facts.href),
        )
      : [];
  const [x, y] = [facts.rect[0] - scrollX, facts.rect[1] - scrollY];
  const texts = CONTROL_ROLES.has(facts.role)
    ? []
    : queryAll(ownSelector(element)).filter(hasOwnText);
  const around = [...new Set([pageControls(), texts].flatMap((all) => aroundIn(all, element)))];
  const others = around
    .filter((other) => !holds(other, element) && !holds(element, other) && isShown(other))
    .map((other) => {
      const box = other.getBoundingClientRect();
      return {
        other,
        distance:
          Math.hypot(box.x - x, 2 * (box.y - y)) +
          (dialogOf(other) === dialogOf(element) ? 0 : 1e5),
      };
    })
    .sort((one, two) => one.distance - two.distance)
    .map(({ other }) => other);
  const row = rowOf(element);
  const named = others.filter(
    (other) => labelOf(other) && fold(labelOf(other)) !== fold(facts.label),
  );
  const near = named.filter(
    (other) =>
      !row ||
      rowKind(row) === 'list' ||
      holds(row, other) ||
      !holds(row.parentElement ?? row, other),
  );
  const words = fold(facts.label)
    .split(' ')
    .filter((word) => word.length > 2);
  const similar = named.filter((other) =>
    words.some((word) => fold(labelOf(other)).includes(word)),
  );
  return {
    element: facts,
    selector: selectorOf(element),
    own_selector: ownSelector(element),
    twins: twins.slice(0, MOST_TWINS).map(factsOf),
    unseen: unseen.slice(0, 3).map(factsOf),
    place: [alike.indexOf(element), alike.length],
    near: near.slice(0, NEIGHBOURS).map(factsOf),
    rivals: [
      ...new Set(
        [...similar.slice(0, MOST_RIVALS / 2), ...named]
          .filter((other) => dialogOf(other) === dialogOf(element))
          .map(labelOf),
      ),
    ].slice(0, MOST_RIVALS),
    rows: rowsAround(element, twins),
    scroll: scrollOf(element),
    origin: location.origin,
  };
}

/** Whether an element stands in a row of data, and not in a menu. @type {(element: Element) => boolean} */
const isListed = perPass((element) => {
  const [kind, parent] = [rowKind(element), parentOf(element)];
  if (
    kind === 'table' ||
    (kind &&
      ['', 'main'].includes(areaOf(element)) &&
      element.clientHeight < 200 &&
      cellsOf(element).length > 1)
  )
    return true;
  return !!parent && isListed(parent);
});

/** The page as the matcher and the model see it. `lean` leaves out the text of tables. @param {Query | null} within @param {boolean} lean */
function snapshot(within, lean) {
  // A query with nothing but a loop's row stands for the page without the loop's other rows.
  const inOtherRow =
    within?.row && !within.role && within.css === undefined ? otherRows(within.row) : null;
  const scopes = within && !inOtherRow ? scopesOf(within) : null;
  const inside = (/** @type {Element} */ element) =>
    scopes ? scopes.some((scope) => belongsTo(scope, element)) : !inOtherRow?.(element);
  let elements = pageElements(
    (element) => lean && isTableText(element) && !(scopes && inside(element)),
  );
  if (elements.length > LARGEST_SNAPSHOT)
    elements = [...elements.filter(inside), ...elements.filter((each) => !inside(each))]
      .filter(isShown)
      .slice(0, LARGEST_SNAPSHOT);
  const modal = topModal();
  return {
    address: location.href,
    title: cut(document.title, LONGEST_LABEL),
    scopes: scopes?.length ?? 1,
    modal: modal && numberOf(modal),
    elements: elements.map((element) => ({
      ...factsOf(element),
      outside: !inside(element),
      in_row: isListed(element),
      behind: !!modal && !holds(modal, element),
    })),
  };
}
