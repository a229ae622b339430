// Repeated rows, in any markup, and the cells that identify them.

const TABLE_ROWS = 'tr, [role=row]';
const LIST_ROWS = 'li, article, [role=listitem], [role=article], [role=treeitem]';
const POPUPS = '[role=menu], [role=listbox]';
/** Markup with no repeated sibling can stand for a row only while it is as small as one. */
const LONGEST_LONE_ROW = 240;
/**
 * For each of a row's cells, this many other rows that seem to hold its text are compared with it.
 */
const MOST_PEERS = 25;
const LONGEST_SEARCHED_TEXT = 20_000;

/** The popups that were open before the last click, and what that click was aimed at. */
let lastAim = { element: /** @type {Element | null} */ (null), popups: new Set() };

/**
 * What the last click outside anything that floats was aimed at.
 * @type {Element | null}
 */
let lastAimOnGround = null;

/**
 * The dialog or popover that an element is in, unless that has a list of its own around it.
 * @param {Element | null} element
 */
function floatingBoxOf(element) {
  if (!element || closestTo(element, TABLE_ROWS)) return null;
  const isPopover = (/** @type {Element} */ box) =>
    !isControl(box) && /fixed|absolute/.test(getComputedStyle(box).position);
  const popover = closestWhere(element, isPopover);
  return (
    dialogOf(element) ??
    (popover && !holds(popover, lastAimOnGround) && lastAimOnGround ? popover : null)
  );
}

/** @param {Element} element */
function rememberAim(element) {
  if (!floatingBoxOf(element)) lastAimOnGround = element;
  // A click inside a menu still belongs to whatever opened the menu.
  if (closestWhere(element, (box) => fits(box, POPUPS))) return;

  const open = [...document.querySelectorAll(POPUPS)].filter(isRendered);
  lastAim = { element, popups: new Set(open) };
}

/**
 * A badge or a time beside a name is a cell of its own.
 * @param {Element} element
 */
const standsApart = (element) =>
  fits(element, 'small, time') ||
  /(^|[-_\s])(badge|chip|pill|tag|muted)($|[-_\s])/i.test(attribute(element, 'class'));

/**
 * An element's own run of text. A highlighted part is no cell of its own: "<mark>Acme</mark>
 * Holdings" is one.
 * @param {Element} element
 */
const ownRun = (element) => tidy(childNodesOf(element).map(textInRun).join(''));

/**
 * What a child adds to its parent's run of text.
 * @param {Node} node
 */
function textInRun(node) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element)) return '';
  if (isControl(node) || standsApart(node) || tagOf(node) === 'br') return ' ';
  return /^(inline|contents)$/.test(getComputedStyle(node).display) ? shownText(node) : ' ';
}

/** @typedef {{ element: Element, text: string }} Cell */

/**
 * The pieces of text on show in an element.
 * @param {Element} element
 * @param {boolean} [inRun]
 * @returns {Cell[]}
 */
function cellsOf(element, inRun = false) {
  if (NOT_CONTENT.has(tagOf(element)) || fits(element, 'select, textarea, svg')) return [];
  if (isEditor(element)) return [];
  const { display } = getComputedStyle(element);
  if (display === 'none') return [];

  const continuesRun =
    inRun && display === 'inline' && !isControl(element) && !standsApart(element);
  const startsRun = !continuesRun && hasOwnText(element);
  const inner = childrenOf(element).flatMap((child) =>
    child instanceof Element ? cellsOf(child, startsRun || continuesRun) : [],
  );
  return startsRun ? [{ element, text: ownRun(element) }, ...inner] : inner;
}

/**
 * Whether two siblings were stamped from one template.
 * @param {Element} one
 * @param {Element | null} other
 */
function areAlike(one, other) {
  if (!other || tagOf(one) !== tagOf(other)) return false;
  if (tagOf(one.firstElementChild) !== tagOf(other.firstElementChild)) return false;

  const sharesClass = one.classList.length
    ? [...one.classList].some((name) => other.classList.contains(name))
    : !other.classList.length;
  return sharesClass && Math.abs(one.childElementCount - other.childElementCount) <= 1;
}

/**
 * Whether a box with no row markup is a row all the same: it has a look-alike sibling, controls,
 * and more than one part.
 * @param {Element} box
 */
function isRepeatedBox(box) {
  if (fits(box, 'td, th, tbody, [role=cell], [role=gridcell]') || isControl(box)) return false;
  const siblings = [box.nextElementSibling, box.previousElementSibling];
  const twin = siblings.find((sibling) => areAlike(box, sibling));
  if (!twin || !(box.querySelector(CONTROLS) || twin.querySelector(CONTROLS))) return false;

  const texts = cellsOf(box).map(({ element }) => closestWhere(element, isControl) ?? element);
  return new Set([...texts, ...box.querySelectorAll(CONTROLS)]).size > 1;
}

/** 'table', 'list' or 'repeat' for a row; '' for anything else. */
const rowKind = perPass((element) => {
  if (fits(element, TABLE_ROWS)) return 'table';
  if (fits(element, LIST_ROWS)) return 'list';
  return isRepeatedBox(element) ? 'repeat' : '';
});

/** @param {Element} element */
const rowOf = (element) => closestWhere(element, rowKind);

/**
 * Letters and digits alone, for a quick first comparison.
 * @param {string} text
 */
const squash = (text) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

/**
 * Every element whose text contains the words, outermost first. A large box that only holds others
 * is left out: its text may include whole scripts, which take long to search.
 * @param {string} words
 */
function elementsContaining(words) {
  const wanted = squash(words);
  /** @type {Element[]} */
  const found = [];
  /** @param {ParentNode} parent */
  function descend(parent) {
    for (const child of childElementsOf(parent)) {
      if (NOT_CONTENT.has(tagOf(child))) continue;
      const text = rawTextOf(child);
      if (text.length > LONGEST_SEARCHED_TEXT && !hasOwnText(child)) {
        descend(child);
      } else if (squash(text).includes(wanted)) {
        found.push(child);
        descend(child);
      }
    }
  }
  allRoots().forEach(descend);
  return found;
}

/**
 * Whether an element is in `scope`, or in a menu that was opened from there and drawn elsewhere.
 * @param {Element} scope
 * @param {Element} element
 */
function belongsTo(scope, element) {
  if (rowHolds(scope, element)) return true;

  const popup = closestWhere(element, (box) => fits(box, POPUPS));
  if (!popup || !rowHolds(scope, lastAim.element)) return false;
  const isNew = !lastAim.popups.has(popup);
  return isNew && isRendered(popup) && !rowOf(popup);
}

/**
 * A list's role and name where no other has them, or else its CSS.
 * @param {Element} list
 */
function listName(list) {
  const role = roleOf(list);
  const name = COLLECTIONS.has(role) && labelOf(list);
  return name && matching({ role, name }).length === 1 ? [role, name] : ['css', selectorOf(list)];
}

/**
 * A list's label, its columns, and how many other tables have those.
 * @param {Element} list
 */
function evidenceOfList(list) {
  const columnsIn = (/** @type {Element} */ table) =>
    fits(table, TABLES) ? cut(tidy(columnsOf(table).join(' ')), LONGEST_LABEL) : '';
  const columns = columnsIn(list);
  const others = columns ? [...document.querySelectorAll(TABLES)] : [];
  const hasThem = (/** @type {string} */ own) =>
    columns.split(' ').every((word) => fold(own).includes(fold(word)));
  const alike = others.filter((other) => other !== list && hasThem(columnsIn(other)));
  return [COLLECTIONS.has(roleOf(list)) ? labelOf(list) : '', columns, alike.length];
}

/** A description keeps this many of the rows around an element, and of each row's cells. */
const MOST_ROWS_AROUND = 4;
const MOST_ROW_CELLS = 12;

/**
 * The other rows that seem to hold one of a row's texts: its siblings, and those of its twins.
 * @param {Element} row
 * @param {Set<string>} texts
 * @param {Element[]} twins
 */
function peersOf(row, texts, twins) {
  const isLikeRow = (/** @type {Element} */ box) => tagOf(box) === tagOf(row) && rowKind(box);
  const twinsRows = twins.flatMap((twin) => lineage(twin).filter(isLikeRow));
  const others = [...new Set([...childElementsOf(parentElementOf(row)), ...twinsRows])];
  // Raw text is a quick first test. Working out every row's cells would take seconds.
  const contents = others.map((other) =>
    [...partsOfRow(other).map(rawTextOf), ...undrawnTextsOf(other)].join(' '),
  );

  /** @type {Set<Element>} */
  const peers = new Set();
  for (const text of texts) {
    const words = text.split(' ');
    const mayHoldText = (/** @type {Element} */ other, /** @type {number} */ index) =>
      words.every((word) => contents[index].includes(word)) &&
      !rowHolds(other, row) &&
      !holds(row, other);
    for (const peer of others.values().filter(mayHoldText).take(MOST_PEERS)) peers.add(peer);
  }
  return [...peers];
}

/**
 * Mirrors `Row` in Rust: what is needed to choose an anchor for an element in a row.
 * @param {Element} row
 * @param {Element} element
 * @param {Element[]} twins
 */
function describeRow(row, element, twins) {
  const parts = partsOfRow(row);
  const mayBeAnchor = (/** @type {Cell} */ cell) =>
    cell.text.length <= LONGEST_LABEL &&
    parts.some((part) => part === rowOf(cell.element)) &&
    isRendered(cell.element);
  const withUndrawn = (/** @type {Element} */ each) => [
    ...undrawnTextsOf(each).map((text) => ({ element: each, text })),
    ...cellsAcross(each),
  ];
  const cells = withUndrawn(row).filter(mayBeAnchor).slice(0, MOST_ROW_CELLS);
  const texts = new Set(cells.map((cell) => cell.text));
  const twinsInside = twins.filter((twin) => rowHolds(row, twin));

  const describeCell = (/** @type {Cell} */ cell) => {
    const control = closestWhere(cell.element, isControl);
    return {
      text: cell.text,
      own: element !== row && holds(element, cell.element),
      control: control && rowHolds(row, control) ? roleOf(control) : '',
    };
  };
  const position = () => columnCellsOf(row).findIndex(({ text }) => text === labelOf(element)) + 1;
  const sharedTexts = (/** @type {Element} */ peer) =>
    withUndrawn(peer).flatMap(({ text }) => (texts.has(text) ? text : []));

  const list = closestTo(row, TABLES) ?? parentElementOf(row) ?? row;
  return {
    kind: useOfRow(row) === 'line' ? 'line' : rowKind(row),
    list: listName(list),
    list_evidence: evidenceOfList(list),
    headings: columnsOf(fits(list, TABLES) ? list : null),
    texts: columnCellsOf(row).map(({ text }) => cut(text, LONGEST_LABEL * 2)),
    column: columnOf(element) || String(position()),
    heading: /^(grid)?cell$/.test(roleOf(element)) ? headingOfCell(element) : '',
    twins_inside: twinsInside.length,
    twins: twinsInside.slice(0, MOST_TWINS).map(factsOf),
    twins_before: indexInPageOrder(twinsInside, element),
    cells: cells.map(describeCell),
    peers: peersOf(row, texts, twins).map(sharedTexts),
  };
}

/**
 * The rows around an element, innermost first.
 * @param {Element} element
 * @param {Element[]} twins
 */
function rowsAround(element, twins) {
  const rows = lineage(element).filter(
    (row) => rowKind(row) && !fits(row, 'thead > tr') && useOfRow(row) !== 'frame',
  );
  return rows.slice(0, MOST_ROWS_AROUND).map((row) => describeRow(row, element, twins));
}
