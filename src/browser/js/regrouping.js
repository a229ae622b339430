// A record that is no longer one row: it was split over several, flattened into a grid, or became
// a card with rows of its own. Each rule needs other records laid out alike, to show where it ends.

/** A record that is split has at most this many rows. */
const MOST_SPLIT_ROWS = 4;

/**
 * What rows that play the same part in their records have in common.
 * @param {Element} row
 */
const outlineOfRow = (row) =>
  childElementsOf(row)
    .map((cell) => tagOf(cell) + attribute(cell, 'colspan'))
    .join(' ');

/**
 * The rows of one record, in a list that repeats a pattern of unlike rows.
 * @param {Element} row
 */
function splitRows(row) {
  const isPart = (/** @type {Element} */ each) =>
    isRendered(each) && !(each instanceof HTMLTableRowElement && isHeadingRow(each));
  const rows = childElementsOf(parentElementOf(row)).filter(isPart);
  const outlines = rows.map(outlineOfRow);

  const length = outlines.indexOf(outlines[0], 1);
  const repeats = outlines.every((outline, index) => outline === outlines[index % length]);
  if (length < 2 || length > MOST_SPLIT_ROWS || !repeats || rows.length % length) return [];

  // Under a group's heading, like rows are records of their own, and the heading is none of theirs.
  const start = rows.indexOf(row);
  const areUnlike = new Set(outlines).size === length;
  return areUnlike && start % length === 0 ? rows.slice(start, start + length) : [];
}

/**
 * The children of a grid that are level with one of them, where every line has as many.
 * @param {Element} item
 */
function levelItems(item) {
  const items = childElementsOf(parentElementOf(item)).filter(isRendered);
  const isLevel = (/** @type {Element} */ one, /** @type {Element} */ other) => {
    const [own, others] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
    return Math.min(own.bottom, others.bottom) - Math.max(own.top, others.top) > PANE_SLACK;
  };
  const line = items.filter((other) => isLevel(item, other));
  if (line.length < 2 || items.length < 2 * line.length || items.length % line.length) return [];

  // A wall of cards has lines too, of which each item is a record.
  const isCard = (/** @type {Element} */ each) =>
    !!each.querySelector(CONTROLS) &&
    cellsOf(each).some(({ element }) => !closestWhere(element, isControl));
  const areCards = cellsOf(item).length > 1 || line.some(isCard);
  const startsLine = items.indexOf(line[0]) % line.length === 0;
  return startsLine && !areCards ? line : [];
}

/**
 * The card around a row that only states a fact, and so has nothing that a step could mean.
 * @param {Element} cell
 * @param {Element} row
 */
function cardAround(cell, row) {
  const hasOwnControl = queryAll(CONTROLS, row).some((control) => !holds(control, cell));
  const card = rowOf(parentOf(row) ?? row);
  if (hasOwnControl || !card || card === row) return [];

  // A list inside a card may be records in its own right, such as an order's lines.
  return /\d/.test(ownRun(cell)) || cellsOf(card)[0]?.element === cell ? [card] : [];
}

/** @param {Element} cell */
function partsAround(cell) {
  const row = rowOf(cell);
  const ways = [
    ...(row ? [fits(row, TABLE_ROWS) ? splitRows(row) : cardAround(cell, row)] : []),
    ...lineage(cell)
      .slice(0, 3)
      .filter((box) => !row || holds(row, box))
      .map(levelItems),
  ];
  const isOneRecord = (/** @type {Element[]} */ parts) =>
    parts.length > 0 && !parts.some((part) => hasOtherNumber(part, cell));
  return ways.find(isOneRecord) ?? [];
}

/**
 * The elements that make up the one record with all of a row's texts, if it may be regrouped.
 * @param {Query} row
 */
function partsOfRecord(row) {
  if (!row.regroups) return [];
  const spread = spreadParts(row);
  const box = floatingBoxOf(focusedElement());
  if (!box) return spread;

  // An editor that a click in the row has opened may be drawn elsewhere. The page gives it the focus.
  const rows = spread.length ? [] : candidates(row);
  const parts = rows.length === 1 ? rows : spread;
  const wasOpenedThere = parts.some((part) => rowHolds(part, lastAimOnGround));
  return wasOpenedThere ? [...parts, box] : spread;
}

/** @param {Query} row */
function spreadParts({ name = '', cells = [] }) {
  const [first, ...others] = [name, ...cells].map(fold);
  const hasOthers = (/** @type {Element[]} */ parts) => {
    const said = parts.flatMap((part) => cellsOf(part)).map(({ text }) => fold(text));
    return others.every((anchor) => said.includes(anchor));
  };

  const records = cellsSaying(first)
    .map(partsAround)
    .filter((parts) => parts.length && hasOthers(parts));
  return records.every(([head]) => head === records[0][0]) ? (records[0] ?? []) : [];
}
