// Which of a page's elements can be targets, and the facts of them all.

/** Past this many elements a snapshot keeps only visible ones, and those in scope first. */
const LARGEST_SNAPSHOT = 20_000;
/** So many rows at each end of a table show what its rows are like. */
const ROWS_AT_EACH_END = 100;

/** @typedef {'everything' | 'controls' | 'nearby_controls'} Detail Mirrors `Detail` in Rust. */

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

/** The rows of long tables, without those at either end. */
const middleRows = () =>
  queryAll('tbody')
    .filter((pane) => pane.childElementCount > 2 * ROWS_AT_EACH_END)
    .flatMap((pane) => rowsOfPane(pane).slice(ROWS_AT_EACH_END, -ROWS_AT_EACH_END));

/**
 * Every element but these and what is in them.
 * @param {Set<Node>} leftOut
 */
function elementsOutside(leftOut) {
  if (!leftOut.size) return queryAll('*');

  const filter = (/** @type {Node} */ node) =>
    leftOut.has(node) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT;
  const elements = [];
  for (const root of allRoots()) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT, filter);
    while (walker.nextNode()) elements.push(/** @type {Element} */ (walker.currentNode));
  }
  return elements;
}

/**
 * Every control, hidden ones too, and all visible content except what `skips` leaves out.
 * @param {(element: Element) => boolean} skips
 * @param {Element[]} leftOut These give nothing at all.
 */
const pageElements = (skips, leftOut) =>
  elementsOutside(new Set(leftOut)).filter((element) => {
    if (isControl(element)) return tagOf(element) !== 'option';
    return !skips(element) && standsAlone(element);
  });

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
 * What the row of data around an element says.
 * @type {(element: Element) => string}
 */
const wordsOfRow = perPass((element) => {
  const parent = parentOf(element);
  if (!isRowOfData(element)) return parent && isListed(parent) ? wordsOfRow(parent) : '';
  const texts = cellsOf(element).map(({ text }) => text);
  return cut(texts.join(' | '), LONGEST_LABEL);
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

/** @param {Element} element */
function submitsEntry(element) {
  const form = fits(element, SUBMIT_BUTTONS) && Reflect.get(element, 'form');
  return !!form && !!lastFilled && closestTo(lastFilled, 'form') === form;
}

/**
 * A `section` with no name is no landmark. Some libraries put every piece of text in one.
 * @param {Element} element
 */
const asPlainText = (element) =>
  tagOf(element) === 'section' && !labelOf(element) && hasOwnText(element)
    ? { role: 'text', label: cut(plainNameOf(element), LONGEST_LABEL) }
    : {};

const pageLanguage = () => cut(attribute(document.documentElement, 'lang'), 20);

/**
 * The page as the matcher and the model see it. Mirrors `Snapshot` in Rust.
 * @param {Query | null} within
 * @param {Detail} detail
 */
function snapshot(within, detail) {
  const { containers, includes } = snapshotScope(within);
  const lean = detail !== 'everything';
  const aroundScope = new Set(containers?.flatMap(lineage));
  const isAside = (/** @type {Element} */ row) =>
    !within || !(aroundScope.has(row) || includes(row));
  const leftOut = detail === 'nearby_controls' ? middleRows().filter(isAside) : [];
  let elements = pageElements(
    (element) => lean && isTableText(element) && !(containers && includes(element)),
    leftOut,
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
    language: pageLanguage(),
    // The parts of a regrouped record are one.
    scopes: within && partsOfRecord(within).length ? 1 : (containers?.length ?? 1),
    is_partial: leftOut.length > 0,
    modal: modal && numberOf(modal),
    elements: elements.map((element) => ({
      ...factsOf(element),
      ...asPlainText(element),
      outside: !includes(element),
      in_row: isListed(element),
      row: lean ? '' : wordsOfRow(element),
      submits_entry: submitsEntry(element),
      behind: modal ? !holds(modal, element) : false,
    })),
  };
}
