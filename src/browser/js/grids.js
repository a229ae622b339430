// Tables that are not one element for each record: those that only lay a page out, grids that split
// each row over panes, and grids that draw only the columns in view.

const GRIDS = '[role=grid], [role=treegrid], [role=table]';
const VALUE_FIELDS =
  'input:not([type=hidden], [type=submit], [type=button], [type=image], [type=reset], ' +
  '[type=checkbox], [type=radio]), select, textarea';
/** Two panes touch, and two rows are level, within this many pixels. */
const PANE_SLACK = 2;
/** A table with more rows than this is a list, whatever is in them. */
const MOST_LAYOUT_ROWS = 100;

/** A taller cell with links in it is a side bar or the like, unless every row has one. */
const TALLEST_RECORD = 240;

// Layout tables.

/**
 * The kinds of field in a row. The rows of a list have the same ones, numbered.
 * @param {Element} row
 */
const fieldKindsOf = (row) =>
  [...row.querySelectorAll(VALUE_FIELDS)]
    .map((field) => (attribute(field, 'name') || attribute(field, 'id')).replace(/\d+/g, ''))
    .join(' ');

/** Whether a table says that it lists records, by its role, its length or its headings. */
const isPlainlyList = perPass((table) => {
  const rows = table instanceof HTMLTableElement ? [...table.rows] : [];
  const isHeading = (/** @type {HTMLTableRowElement} */ row) =>
    row.cells.length > 1 && isHeadingRow(row) && tidy(rawTextOf(row));
  return fits(table, GRIDS) || rows.length > MOST_LAYOUT_ROWS || rows.some(isHeading);
});

/**
 * Whether rows hold mostly different kinds of field, as a form's lines do and records don't.
 * @param {Element[]} rows
 */
function areLinesOfForm(rows) {
  const kinds = rows.map(fieldKindsOf).filter(Boolean);
  return rows.length > 1 && kinds.length > 0 && new Set(kinds).size > kinds.length / 2;
}

/**
 * Whether a row of a form has fields that none of its siblings has. Records share theirs.
 * @param {Element} row
 * @param {Element[]} siblings
 */
function hasOwnFields(row, siblings) {
  const kindsIn = (/** @type {Element} */ each) => fieldKindsOf(each).split(' ').filter(Boolean);
  const others = new Set(siblings.filter((each) => each !== row).flatMap(kindsIn));
  return areLinesOfForm(siblings) && !kindsIn(row).some((kind) => others.has(kind));
}

/**
 * What a row is for. A `record` is one of a list. A `line` of a form or a menu may tell
 * like-named fields apart, and says nothing else. A `frame` holds a whole part of the page.
 * @param {Element} row
 * @returns {'record' | 'line' | 'frame'}
 */
function useOfRow(row) {
  if (!(row instanceof HTMLTableRowElement)) {
    const isLabelled = fits(row, 'form :has(label)') && rowKind(row) === 'repeat';
    const parent = isLabelled && parentElementOf(row);
    return parent && hasOwnFields(row, childElementsOf(parent)) ? 'line' : 'record';
  }
  const table = closestTo(row, 'table');
  if (!table || isPlainlyList(table)) return 'record';
  const rows = [...table.rows];

  const holdsPart = (/** @type {HTMLTableRowElement} */ each) =>
    each.querySelector('table, h1, h2, nav') ||
    [...each.cells].some((cell) => cell.offsetHeight > TALLEST_RECORD && cell.querySelector('a'));
  const isAlike = (/** @type {HTMLTableRowElement} */ each) =>
    holdsPart(each) && each.cells.length === row.cells.length;
  if (holdsPart(row)) return rows.length > 1 && rows.every(isAlike) ? 'record' : 'frame';

  const hasData = cellsOf(row).some(
    ({ element, text }) => /[\p{L}\p{N}]/u.test(text) && !closestWhere(element, isControl),
  );
  const isMenu = rows.length === 1 && !hasData && row.querySelectorAll('a[href]').length > 2;
  return areLinesOfForm(rows) || isMenu ? 'line' : 'record';
}

// Panes.

/** @type {(pane: Element) => Element[]} */
const rowsOfPane = perPass((pane) => childElementsOf(pane).filter((row) => fits(row, TABLE_ROWS)));

/** @param {Element} row */
const topOf = (row) => Math.round(row.getBoundingClientRect().top);

const rowsByTop = perPass((pane) => new Map(rowsOfPane(pane).map((row) => [topOf(row), row])));

/**
 * The row of a pane that is level with a row of another.
 * @param {Element} pane
 * @param {Element} row
 */
function rowLevelWith(pane, row) {
  const rows = rowsByTop(pane);
  const top = topOf(row);
  return rows.get(top) ?? rows.get(top - 1) ?? rows.get(top + 1);
}

/** The page's lists of rows, by where their first rows are. */
const panesByTop = perPass(() => {
  const ofGrids = queryAll('[role=row]').flatMap((row) => parentElementOf(row) ?? []);
  const panes = [...new Set([...queryAll('tbody'), ...ofGrids])];
  const shown = panes.filter((pane) => rowsOfPane(pane).length && pane.checkVisibility());
  return Map.groupBy(shown, (pane) => topOf(rowsOfPane(pane)[0]));
});

/**
 * Whether a pane can't stand alone: it has no words, or it scrolls sideways under a pinned one.
 * @param {Element} pane
 */
function needsOtherPane(pane) {
  const scrolls = (/** @type {Element} */ box) =>
    box.scrollWidth > box.clientWidth + PANE_SLACK && getComputedStyle(box).overflowX !== 'visible';
  return !/\p{L}/u.test(rawTextOf(pane)) || lineage(pane).slice(0, 4).some(scrolls);
}

/**
 * Whether two lists of rows show the same records. They must be level row for row, and be in one
 * grid, or else touch and not be two tables in their own right.
 * @param {Element} pane
 * @param {Element} other
 */
function areSideBySide(pane, other) {
  const rows = rowsOfPane(pane);
  if (rows.length !== rowsOfPane(other).length || !areDisjoint(pane, other)) return false;
  const last = rows[rows.length - 1];
  const partner = rowLevelWith(other, last);
  if (!partner || !isRendered(last) || !isRendered(partner)) return false;

  const grid = closestTo(pane, GRIDS);
  if (grid && grid === closestTo(other, GRIDS)) return true;

  const [one, two] = [last.getBoundingClientRect(), partner.getBoundingClientRect()];
  const touch = Math.max(one.left - two.right, two.left - one.right) <= PANE_SLACK;
  const panes = [pane, other];
  const areCaptioned = panes.every((each) => closestTo(each, 'table')?.caption);
  const areOne = panes.some(needsOtherPane) && !areCaptioned && dialogOf(pane) === dialogOf(other);
  return touch && rows.length > 1 && areOne;
}

/** @type {(pane: Element) => Element[]} */
const panesBeside = perPass((pane) => {
  const top = topOf(rowsOfPane(pane)[0]);
  const all = panesByTop(document.documentElement);
  const level = [top - 1, top, top + 1].flatMap((each) => all.get(each) ?? []);
  return level.filter((other) => areSideBySide(pane, other));
});

/**
 * A row, with its parts in other panes, from left to right.
 * @param {Element} row
 * @returns {Element[]}
 */
function partsOfRow(row) {
  const pane = fits(row, TABLE_ROWS) && parentElementOf(row);
  const others = pane ? panesBeside(pane).flatMap((other) => rowLevelWith(other, row) ?? []) : [];
  if (!others.length) return [row];

  // A pane that is scrolled sideways reaches under the pinned one, so the frames are compared.
  const leftOf = (/** @type {Element} */ part) =>
    (sidewaysBoxOf(part) ?? part).getBoundingClientRect().left;
  return [row, ...others].sort((one, other) => leftOf(one) - leftOf(other));
}

/**
 * Those parts that are in the row's own table, and so are read with it.
 * @param {Element} row
 */
function partsInTable(row) {
  const grid = row instanceof HTMLTableRowElement ? null : closestTo(row, GRIDS);
  return grid ? partsOfRow(row).filter((part) => holds(grid, part)) : [row];
}

/**
 * Whether an element is in any part of a row, or in any other container.
 * @param {Element} row
 * @param {Element | null} element
 */
const rowHolds = (row, element) =>
  holds(row, element) || partsOfRow(row).some((part) => holds(part, element));

/** @param {Element} row */
const cellsAcross = (row) => partsOfRow(row).flatMap((part) => cellsOf(part));

// Columns.

/** @param {Element} element */
const sidewaysBoxOf = (element) => closestWhere(parentOf(element), (at) => at.scrollLeft > 0);

/**
 * The heading of a cell's column: by their numbers, or else by standing above it.
 * @param {Element} cell
 */
function headingOfCell(cell) {
  const grid = closestTo(cell, GRIDS) ?? closestTo(cell, 'table');
  const headings = grid ? headingsOfGrid(grid) : [];
  const { x, width } = cell.getBoundingClientRect();
  const isAbove = (/** @type {Element} */ heading) => {
    const box = heading.getBoundingClientRect();
    return box.left <= x + width / 2 && x + width / 2 < box.right;
  };

  // Of several rows of headings, the last names the column.
  const heading =
    headings.findLast((each) => cell.ariaColIndex && each.ariaColIndex === cell.ariaColIndex) ??
    headings.findLast(isAbove);
  return heading ? cut(withoutSortArrows(shownText(heading)), LONGEST_LABEL) : '';
}

const headingsOfGrid = perPass((grid) =>
  withRole('columnheader', grid).filter((each) => isRendered(each) && tidy(shownText(each))),
);

/**
 * The cells under a heading.
 * @param {string} heading
 * @param {Element} [top]
 */
const cellsInColumn = (heading, top) =>
  queryAll('td, [role=cell], [role=gridcell]', top).filter(
    (cell) => fold(headingOfCell(cell)) === fold(heading) && isRendered(cell),
  );

/**
 * For a grid that numbers its rows and columns: what each cell said when it was last drawn.
 * @type {WeakMap<Element, Map<string, Map<string, string>>>}
 */
let drawnCells = new WeakMap();

/**
 * What a row's cells say, by the numbers of their columns.
 * @param {Element} row
 * @returns {[string, string][]}
 */
const numberedTextsOf = (row) =>
  [...row.querySelectorAll('[aria-colindex]')].map((cell) => [
    attribute(cell, 'aria-colindex'),
    tidy(shownText(cell)),
  ]);

/**
 * What is known of a grid's cells. An edit changes one row. If more have changed, the grid has been
 * sorted or filtered, and its numbers mean other records.
 */
const cellsKnownIn = perPass((grid) => {
  const rows = [...grid.querySelectorAll('[aria-rowindex]')];
  let known = drawnCells.get(grid) ?? new Map();
  const hasChanged = (/** @type {Element} */ row) =>
    numberedTextsOf(row).some(
      ([column, text]) => (known.get(row.ariaRowIndex)?.get(column) ?? text) !== text,
    );
  if (rows.filter(hasChanged).length > 1) known = new Map();

  for (const row of rows) {
    const earlier = known.get(row.ariaRowIndex) ?? [];
    known.set(row.ariaRowIndex, new Map([...earlier, ...numberedTextsOf(row)]));
  }
  drawnCells.set(grid, known);
  return /** @type {Map<string | null, Map<string, string>>} */ (known);
});

/**
 * What a row said in the columns that have since been scrolled out of the page.
 * @param {Element} row
 */
function undrawnTextsOf(row) {
  const grid = row.ariaRowIndex && closestTo(row, GRIDS);
  if (!grid || !drawnCells.has(grid)) return [];

  const drawn = new Map(partsOfRow(row).flatMap(numberedTextsOf));
  const known = [...(cellsKnownIn(grid).get(row.ariaRowIndex) ?? [])];
  return known.filter(([column, text]) => text && !drawn.has(column)).map(([, text]) => text);
}

/**
 * The rows that have all these texts, some of them in columns that are not drawn.
 * @param {string[]} anchors Folded.
 */
function rowsWithUndrawn(anchors) {
  return queryAll('[aria-rowindex]').filter((row) => {
    const undrawn = undrawnTextsOf(row);
    if (!undrawn.length || partsOfRow(row)[0] !== row) return false;
    const texts = [...undrawn, ...cellsAcross(row).map(({ text }) => text)].map(fold);
    return anchors.every((anchor) => texts.includes(anchor));
  });
}

/**
 * Notes a grid's cells as it is scrolled sideways, before the page takes them away.
 * @param {Event} event
 */
function noteCellsBeforeScroll({ target }) {
  const grid = target instanceof Element && target.scrollLeft > 0 && gridScrolledBy(target);
  if (grid) cellsKnownIn(grid);
}

/** @param {Element} box */
const gridScrolledBy = (box) => closestTo(box, GRIDS) ?? box.querySelector(GRIDS);

/**
 * Input outside the cells may sort or filter a grid with nothing in view to show it.
 * @param {Event} event
 */
function forgetCells(event) {
  const [target] = event.composedPath();
  const isInCell = target instanceof Element && closestTo(target, '[role=gridcell], [role=cell]');
  if (!isInCell) drawnCells = new WeakMap();
}

listen('scroll', noteCellsBeforeScroll, true);
for (const type of ['click', 'input']) listen(type, forgetCells, true);
