// Notices a secret that is clicked on an on-screen keypad.
//
// A calculator or a list of pages looks just like such a pad. What tells them apart is that a key
// adds one character to something that the page conceals.

/** How many levels above a key its pad may be. */
const DEEPEST_KEY = 6;
/** A page may ask its server before it shows that it took a key. */
const KEY_SHOWS_WITHIN_MS = 2000;
/** With fewer keys it may be a choice of sizes or pages, after which a dot is just a bullet. */
const FEWEST_KEYS_FOR_DOTS = 9;
/** What pages draw for a concealed character. */
const MASK_CHARACTERS = /[•●⬤∙*∗✱＊]/gu;
/** A row of those, with any blanks for the characters still to come. */
const MASKED_TEXT = /^[•●⬤∙*∗✱＊○◦_\s-]+$/u;

/**
 * A press on a key of a pad.
 * @typedef {object} PadPress
 * @property {Element} pad
 * @property {ReturnType<typeof describe>} target The pad as it was before the press.
 * @property {string} character
 * @property {boolean} countsDots Whether dots on the page are taken for concealed characters.
 * @property {number} concealed How many characters the page concealed before the press.
 */

/**
 * The last press, while it is not known whether it entered part of a secret.
 * @type {PadPress | null}
 */
let undecidedPress = null;
/**
 * The pad on which a secret is being entered, with the characters so far, and how many the page
 * concealed before the first of them.
 * @type {{ pad: Element, value: string, concealedBefore: number } | null}
 */
let padEntry = null;
/** Whether the last gesture was on a pad, so that input in a secret field is that pad's doing. */
let lastPressWasOnPad = false;

/**
 * How many characters are in secret fields, or are drawn as dots.
 * @param {boolean} countsDots
 */
function concealedCount(countsDots) {
  let count = 0;
  for (const element of queryAll('body *')) {
    const isField = isTextField(element);
    const text = isField ? element.value : hasOwnText(element) ? ownTextOf(element) : '';

    if (isField && holdsSecret(element)) count += [...text].length;
    else if (countsDots && MASKED_TEXT.test(text))
      count += text.match(MASK_CHARACTERS)?.length ?? 0;
  }
  return count;
}

/** @param {Element} element */
const ownTextOf = (element) =>
  childNodesOf(element)
    .map((node) => (node instanceof Text ? node.data : ''))
    .join('');

/**
 * The smallest box that has all the keys around this one. A row of a keyboard has only some.
 * @param {Element} key
 */
function padAround(key) {
  let pad = null;
  let mostKeys = 0;
  for (const box of lineage(key).slice(1, DEEPEST_KEY + 1)) {
    const count = [...(keysOf(box)?.keys() ?? [])].filter(isLetterOrDigit).length;
    if (count > mostKeys) [pad, mostKeys] = [box, count];
  }
  return pad;
}

/**
 * Describes a press if it is on a key of a pad.
 * @param {Element} element
 * @returns {PadPress | null}
 */
function padPressOn(element) {
  const character = characterOf(element);
  const pad = character ? padAround(element) : null;
  lastPressWasOnPad = pad !== null;
  if (!pad) return null;

  const countsDots = (keysOf(pad)?.size ?? 0) >= FEWEST_KEYS_FOR_DOTS;
  const concealed = concealedCount(countsDots);
  return { pad, target: describe(pad), character, countsDots, concealed };
}

/**
 * Whether a secret has been begun on this pad, and has been neither sent nor cleared.
 * @param {PadPress} press
 */
const continuesSecret = ({ pad, concealed }) =>
  padEntry?.pad === pad && concealed > padEntry.concealedBefore;

/**
 * Whether a press is known to enter part of a secret before the page has reacted. The last digit of
 * a code may send it and clear the field at once, which leaves nothing to be seen. A letter may be
 * the C that clears.
 * @param {PadPress} press
 */
const isSecretKey = (press) => continuesSecret(press) && /\d/.test(press.character);

/** @param {PadPress} press */
function reportSecretKey(press) {
  const { pad, target, character, concealed } = press;
  const continues = continuesSecret(press);
  if (!continues || !padEntry) padEntry = { pad, value: '', concealedBefore: concealed };

  // Any characters that the person has deleted are gone from the page's count.
  const kept = [...padEntry.value].slice(0, concealed - padEntry.concealedBefore);
  padEntry.value = kept.join('') + character;
  report({ kind: 'secret_key', target, value: padEntry.value, continues });
}

/** Reports the undecided press if the page has since concealed one more character. */
function decidePadPress() {
  const press = undecidedPress;
  if (!press || concealedCount(press.countsDots) !== press.concealed + 1) return;
  undecidedPress = null;
  reportSecretKey(press);
}

/** @param {PadPress} press */
async function watchPadPress(press) {
  undecidedPress = press;
  const deadline = performance.now() + KEY_SHOWS_WITHIN_MS;
  while (undecidedPress === press && performance.now() < deadline) {
    await nextChange(LOOK_AGAIN_MS);
    decidePadPress();
  }
}

/** Settles the last press, before another gesture. */
function endPadPress() {
  decidePadPress();
  undecidedPress = null;
  lastPressWasOnPad = false;
}
