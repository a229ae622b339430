// Finding the row that a step's `in: row "…"` names.
//
// A cell that equals the anchor is a plain fact. Whether one that says more is still the same
// record is for Rust to decide: a look-up that meets such a cell stops, asks, and runs again.

/** A new tab may lack the binding at first, so a question is sent again after this long. */
const ASK_AGAIN_MS = 100;
/** A cell that changes faster than Rust answers would keep a look-up asking for ever. */
const MOST_ASKS = 20;

/** @typedef {{ cell: string, anchor: string }} DecorationQuestion */

/**
 * Rust's answers: what a cell adds to an anchor, or null if it names another record.
 * @type {Map<string, string | null>}
 */
const decorations = new Map();
/** @type {Set<() => void>} */
const awaitingDecorations = new Set();
/**
 * Whether the look-up in progress may stop to ask. The recorder's may not, since it must describe
 * an element before the page reacts. For it, a cell that has not been decided is no match.
 */
let mayAsk = false;

/** Thrown by a look-up that can't go on without Rust's answers. */
class Undecided extends Error {
  /** @param {DecorationQuestion[]} questions */
  constructor(questions) {
    super('a row has yet to be decided');
    this.questions = questions;
  }
}

/** @param {DecorationQuestion} question */
const questionId = ({ cell, anchor }) => `${anchor}\n${cell}`;

/** @param {(DecorationQuestion & { decoration: string | null })[]} answers */
function learnDecorations(answers) {
  for (const answer of answers) decorations.set(questionId(answer), answer.decoration);
  for (const resume of awaitingDecorations) resume();
  awaitingDecorations.clear();
}

/**
 * @template T
 * @param {() => T} search It must look its target up before it awaits anything.
 */
function askingAllowed(search) {
  mayAsk = true;
  try {
    return search();
  } finally {
    mayAsk = false;
  }
}

/**
 * Runs a look-up, and runs it again whenever it has had to ask Rust something.
 * @template T
 * @param {() => T} search
 * @returns {Promise<Awaited<T>>}
 */
async function withDecisions(search) {
  for (let asks = 0; asks < MOST_ASKS; asks++) {
    try {
      return await askingAllowed(search);
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      emit({ kind: 'decorations', questions: error.questions });
    }

    await new Promise((resume) => {
      awaitingDecorations.add(() => resume(null));
      setTimeout(resume, ASK_AGAIN_MS);
    });
  }
  // Saying that nothing matches could pass a check of absence. This has Rust ask again.
  throw new ElementGone();
}

/**
 * Whether the other rows of a cell's list all have a text too, so that it tells none of them apart.
 * @param {Element} cell
 * @param {string} text
 */
function isInEveryRow(cell, text) {
  const row = rowOf(cell);
  const siblings = childElementsOf(parentElementOf(row));
  const peers = siblings.filter((peer) => peer !== row && isDataRow(peer)).slice(0, MOST_PEERS);
  const hasText = (/** @type {Element} */ peer) =>
    cellsOf(peer).some((own) => fold(own.text).includes(text));

  return peers.length > 0 && peers.every(hasText);
}

/**
 * The cells that may say an anchor: those that equal it if any does, or else those that contain it.
 * @param {Element[]} cells
 * @param {string} anchor Folded.
 * @returns {(DecorationQuestion & { element: Element })[]}
 */
function cellsWith(cells, anchor) {
  const all = cells.map((element) => ({
    element,
    anchor,
    cell: fold(ownRun(element)).toWellFormed(),
  }));
  const exact = all.filter(({ cell }) => cell === anchor);
  return exact.length ? exact : all.filter(({ cell }) => cell.includes(anchor));
}

/**
 * Stops the look-up if Rust has yet to decide about any of these, so that all are asked at once.
 * @param {DecorationQuestion[]} found
 */
function requireDecided(found) {
  const questions = found
    .map(({ cell, anchor }) => ({ cell, anchor }))
    .filter((each) => each.cell !== each.anchor && !decorations.has(questionId(each)));
  if (questions.length && mayAsk) throw new Undecided(questions);
}

/**
 * Whether a cell is its anchor, with nothing more than what every row adds to its own.
 * @param {DecorationQuestion & { element: Element }} found
 */
function saysAnchor(found) {
  if (found.cell === found.anchor) return true;
  const decoration = decorations.get(questionId(found));
  return !!decoration && isInEveryRow(found.element, decoration);
}

/**
 * The smallest box around a cell that also has a control, for a list of one row with no row markup.
 * @param {Element} cell
 */
function loneRow(cell) {
  const row = closestWhere(cell, (box) =>
    [...box.querySelectorAll(CONTROLS)].some((control) => !holds(control, cell)),
  );
  if (!row || fits(row, 'body, main') || row.querySelector('h1, nav')) return null;
  if (tidy(shownText(row)).length > LONGEST_LONE_ROW) return null;

  // A grid with no markup for its rows has further cells of the same shape, and is many records.
  return hasOtherNumber(row, cell) || [...row.querySelectorAll('*')].some(rowKind) ? null : row;
}

/**
 * Whether a box has a text that is a cell's but for its number, as `INV-8` is to `INV-7`.
 * @param {Element} box
 * @param {Element} cell
 */
function hasOtherNumber(box, cell) {
  const own = ownRun(cell);
  const shapeOf = (/** @type {string} */ text) => text.replace(/\d+/g, '0');
  const isPeer = (/** @type {Cell} */ { text }) => text !== own && shapeOf(text) === shapeOf(own);
  return /\d/.test(own) && cellsOf(box).some(isPeer);
}

/**
 * The page's cells that say an anchor.
 * @param {string} anchor Folded.
 */
function cellsSaying(anchor) {
  const near = elementsContaining(anchor).filter((cell) => hasOwnText(cell) && isRendered(cell));
  const found = cellsWith(near, anchor);
  requireDecided(found);
  return found.filter(saysAnchor).map(({ element }) => element);
}

/**
 * The rows that have every one of these texts as a whole cell.
 * @param {string[]} texts
 */
function rowsWith(texts) {
  const anchors = texts.map(fold);
  const cells = cellsSaying(anchors[0]);

  const marked = cells.flatMap((cell) => rowOf(cell) ?? []);
  const rows = [...new Set(marked.length ? marked : cells.flatMap((cell) => loneRow(cell) ?? []))];

  // For each row and each anchor, the row's cells that may say it.
  const found = rows.map((row) => {
    const own = cellsAcross(row).map(({ element }) => element);
    return anchors.map((anchor) => cellsWith(own, anchor));
  });
  requireDecided(found.flat(2));
  const whole = rows.filter((_, index) => found[index].every((cells) => cells.some(saysAnchor)));
  if (!whole.length) return rowsWithUndrawn(anchors);

  // A pinned pane may repeat a cell of the other.
  return whole.filter((row) => partsOfRow(row).find((part) => whole.includes(part)) === row);
}
