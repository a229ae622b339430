// On-screen keypads: boxes of keys that each enter one character when they are clicked.

const FEWEST_KEYS = 3;
/** A box with more elements than this is a part of the page, and no pad. */
const LARGEST_KEYPAD = 600;
/** A telephone's keys have a few letters beside their digit. */
const TELEPHONE_KEY = /^(\d) ?[a-z]{3,4}$/i;

/** @param {string} character */
const isLetterOrDigit = (character) => /^[\p{L}\p{N}]$/u.test(character);

/**
 * The character that an element shows or is named by, or nothing if that is not just one.
 * @param {Element} element
 */
function characterOf(element) {
  if (fits(element, 'input:not([type=button], [type=submit], [type=image])')) return '';

  const shown = tidy(shownText(element));
  const text = shown || (isControl(element) || fits(element, 'img') ? labelOf(element) : '');
  return [...text].length === 1 ? text : (TELEPHONE_KEY.exec(text)?.[1] ?? '');
}

/**
 * A box's keys by their characters, or null if it is no pad. A pad consists mostly of keys, and has
 * no letter or digit twice.
 * @param {Element} box
 * @returns {Map<string, Element> | null}
 */
function keysOf(box) {
  const inside = queryAll('*', box);
  if (inside.length > LARGEST_KEYPAD || isEditor(box)) return null;

  /** @type {Map<string, Element>} */
  const keys = new Map();
  let others = 0;
  // An element comes before those inside it, so a key is met before its own parts.
  for (const element of inside.filter(isRendered)) {
    if ([...keys.values()].some((key) => holds(key, element))) continue;

    const character = characterOf(element);
    if (!character) others += Number(hasOwnText(element));
    else if (!keys.has(character)) keys.set(character, element);
    else if (isLetterOrDigit(character)) return null;
  }

  const count = [...keys.keys()].filter(isLetterOrDigit).length;
  return count >= FEWEST_KEYS && count >= others ? keys : null;
}

/**
 * The number of each key of a pad, by its character. It has none if it is no longer a pad.
 * @param {number} node
 */
function keypadKeys(node) {
  const keys = [...(keysOf(liveElement(node)) ?? [])];
  // The outermost element of a key may be a cell that is wider than the control in it.
  const pressable = (/** @type {Element} */ key) => queryAll('*', key).find(isControl) ?? key;
  return Object.fromEntries(keys.map(([character, key]) => [character, numberOf(pressable(key))]));
}
