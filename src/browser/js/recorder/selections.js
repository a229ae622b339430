// Reports a selection of a page's own words, if the page goes on to read it: to mark them, to quote
// them or to look them up. Rust decides whether anything came of that.

/**
 * The selection that the last press left, until it is reported.
 * @type {{ text: string, at: number, announce: (msAgo: number) => void } | null}
 */
let standingSelection = null;
/** Whether the page has read a selection since the last press began. */
let wasSelectionRead = false;

/** The selected words, the smallest element that has them all, and where they start in its text. */
function selectedWords() {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const { commonAncestorContainer: around, startContainer, startOffset } = range;
  const element = around instanceof Element ? around : parentElementOf(around);
  // Unlike the range's text, the selection's own leaves out what is hidden.
  const words = tidy(String(selection));
  if (!element || !words || closestWhere(element, isEditor)) return null;

  const start = indexInText(element, startContainer, startOffset) + range.toString().search(/\S/);
  return { element, words, start };
}

/** @param {(msAgo: number) => void} announce Reports the selection. */
function awaitUseOfSelection(announce) {
  standingSelection = { text: String(getSelection()), at: performance.now(), announce };
  if (wasSelectionRead) noteSelectionRead();
}

/** Describes what a drag has selected, before the page can split the text around it. */
function noteDraggedSelection() {
  const selected = selectedWords();
  if (!selected) return;
  const target = describe(selected.element);

  // A style may show the words in capitals, or join lines that the markup breaks.
  const { text } = textRunsOf(selected.element);
  const written = String(getSelection()?.getRangeAt(0)).trim();
  const words = (fold(written) === fold(selected.words) ? written : selected.words).slice(
    0,
    LONGEST_SOURCE,
  );
  const is_exact = words === written && onlyIndexOf(text, words) >= 0;
  awaitUseOfSelection((ms_ago) =>
    report({ kind: 'used_selection', target, words, is_exact, ms_ago }),
  );
}

/**
 * Describes the word that a double click has selected. In a row, it is the row that matters.
 * @param {Element} pressed
 */
function noteDoubleClickedWord(pressed) {
  const selected = selectedWords();
  if (!selected || !holds(pressed, selected.element) || isControl(pressed)) return;
  const { text } = textRunsOf(pressed);
  if (rowOf(pressed) || text.trim() === selected.words) return;

  const start = indexInText(pressed, selected.element, 0) + selected.start;
  const length = Math.min(text.length - start, CHARACTERS_OF_PLACE);
  const place = { digest: digestOf(text, start, length), length, is_before: true };
  awaitUseOfSelection(() => report({ kind: 'used_word', word: selected.words, place }));
}

/** Takes in a reading that `probes.js` saw. */
function noteSelectionRead() {
  wasSelectionRead = true;
  const standing = standingSelection;
  if (standing?.text !== String(getSelection())) return;
  standingSelection = null;
  standing.announce(Math.round(performance.now() - standing.at));
}

listen('retread-selection', noteSelectionRead, true);
listen('pointerdown', () => (wasSelectionRead = false), true);
// What is copied becomes a `read`, whatever the page's own listener does with it.
listen('copy', () => (standingSelection = null), true);
