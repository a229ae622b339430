// Targets whose names have gaps in them: `containing` and `like`.

/** @typedef {{ text: string } | 'any' | 'one' | 'around'} Piece Mirrors `Piece` in Rust. */

/** Stand-ins for the gaps while a pattern's text is folded. No page's text has these. */
const GAPS = { any: '\u0001', one: '\u0002', around: '\u0003' };

/** Two characters of one number, and of one word. Scripts with no letter case may have no spaces. */
const IN_NUMBER = /^\d\d$/;
const IN_WORD = /^\p{LC}\p{LC}$/u;

/**
 * The places in `text` at which a gap can end, if it begins at one of `starts`.
 * @param {string[]} text
 * @param {number[]} starts In rising order.
 * @param {string} gap
 * @param {boolean} wholeWords Whether what `containing` finds must also end with a word.
 */
function endsOfGap(text, starts, gap, wholeWords) {
  if (gap === GAPS.one) return starts.map((at) => at + 1).filter((at) => at <= text.length);
  if (!starts.length) return [];

  // Otherwise "INV-1" would be found in "INV-10", and "Active" in "Inactive".
  const cuts = (/** @type {RegExp} */ pair, /** @type {number} */ at) =>
    gap === GAPS.around && pair.test((text[at - 1] ?? '') + (text[at] ?? ''));
  const first =
    starts.find((at) => !cuts(IN_NUMBER, at) && !(wholeWords && cuts(IN_WORD, at))) ??
    text.length + 1;
  const places = Array.from({ length: text.length + 1 - first }, (_, index) => first + index);
  return places.filter((at) => !cuts(IN_NUMBER, at) && !cuts(IN_WORD, at));
}

/**
 * A test of whether a text fits. A regular expression could take very long over several gaps.
 * @param {Piece[]} pieces With none, nothing fits.
 * @param {boolean} wholeWords
 */
function testOfPattern(pieces, wholeWords) {
  const written = pieces.map((piece) => (typeof piece === 'string' ? GAPS[piece] : piece.text));
  const pattern = [...fold(written.join(''))];
  const gaps = Object.values(GAPS);

  return (/** @type {string} */ given) => {
    const text = [...fold(given)];
    let places = pattern.length ? [0] : [];
    for (const letter of pattern) {
      places = gaps.includes(letter)
        ? endsOfGap(text, places, letter, wholeWords)
        : places.filter((at) => text[at] === letter).map((at) => at + 1);
    }
    return places.includes(text.length);
  };
}

/**
 * The innermost elements whose words fit.
 * @param {(text: string) => boolean} fitsIt
 * @param {Element} [top]
 */
function showingTextThat(fitsIt, top) {
  const found = queryAll('body *', top).filter(
    (element) => hasOwnText(element) && isRendered(element) && fitsIt(shownText(element)),
  );
  const outer = new Set(found.flatMap((element) => lineage(element).slice(1)));
  return found.filter((element) => !outer.has(element));
}

/**
 * Everything on show whose name fits. A row must have a cell for each pattern.
 * @param {string} role
 * @param {Piece[][]} patterns
 * @param {Element} [top]
 * @returns {Element[]}
 */
function matchingPatterns(role, patterns, top) {
  // A suggestion completes a word that was begun. Ann's row is not Anna's.
  const tests = patterns.map((pieces) => testOfPattern(pieces, role === 'row'));
  const [fitsIt] = tests;
  // A label is cut short, and has lost its counts.
  const hasName = (/** @type {Element} */ element) =>
    fitsIt(nameOf(element) || labelOf(element)) ||
    (labelOf(element).length < LONGEST_LABEL && fitsIt(labelOf(element)));
  const all = () => queryAll('*', top);

  switch (role) {
    case 'text':
      return showingTextThat(fitsIt, top);
    case 'value':
      return valuesBeside(fitsIt).filter((value) => !top || holds(top, value));
    case 'row':
      return dataRows(top).filter((row) =>
        tests.every((test) => columnCellsOf(row).some(({ text }) => test(text))),
      );
    case 'control':
      return all().filter((each) => isControl(each) && isShown(each) && hasName(each));
    case 'column':
      return queryAll('td, [role=cell], [role=gridcell]', top).filter(
        (cell) => isRendered(cell) && fitsIt(headingOfCell(cell)),
      );
    case 'section':
      return all().filter(
        (each) => fitsIt(sectionOf(each)) && sectionOf(parentOf(each) ?? each) !== sectionOf(each),
      );
    case 'dialog':
      return dialogsTitled(undefined, top).filter((dialog) => fitsIt(dialogTitle(dialog)));
    default:
      return matching({ role }, top).filter(hasName);
  }
}

/**
 * Of a pattern's matches, those in the recorded kind of place. Two records' elements are never told
 * apart by this: they stand in like places, and their looks count only among those of one name.
 * @param {Element[]} found
 * @param {Query['kin']} kin
 */
function closestKin(found, kin) {
  if (!kin) return found;
  const kindOfPlace = (/** @type {string} */ path) => path.replace(/\[\d+\]/g, '');
  const narrowed = (
    /** @type {Element[]} */ all,
    /** @type {(each: Element) => boolean} */ test,
  ) => (all.some(test) ? all.filter(test) : all);

  const inPlace = narrowed(
    found,
    (each) => kindOfPlace(factsOf(each).path) === kindOfPlace(kin.path),
  );
  const haveOneName = inPlace.every((each) => labelOf(each) === labelOf(inPlace[0]));
  const looksLikeIt = (/** @type {Element} */ each) =>
    kin.facts.every((fact) => hasFact(each, fact));
  return haveOneName ? narrowed(inPlace, looksLikeIt) : inPlace;
}
