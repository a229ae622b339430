// Exact look-up of a target. Anything short of exact is the matcher's business.

/**
 * Mirrors `Query` in Rust.
 * @typedef {object} Query
 * @property {number} [node] An element from a snapshot. Nothing else applies then.
 * @property {string} [role]
 * @property {string} [name] Absent: any name. Empty: no name.
 * @property {string[]} [cells] Further cells of a row.
 * @property {string} [css]
 * @property {number} [nth] From 1; -1 is the last.
 * @property {Query} [within]
 * @property {RowLocator} [row] The item that a loop is at.
 * @property {string} [selector] The cached selector, tried first.
 * @property {{ role: string, label?: string }} [identity] What a CSS target must still be.
 * @property {string | false} [dialog] The title of the dialog that it must be in, or false for none.
 * @property {Record<string, string>} [required] Facts that must all hold.
 * @property {Record<string, string>} [marks] Facts of which one tells it from its twins.
 * @property {[number, number]} [place] Its index among its twins, and their number.
 */

/** The dialog that keeps a person from the rest of the page, if any. */
function topModal() {
  return (
    [...document.querySelectorAll('dialog:modal, [aria-modal=true]')]
      .filter((dialog) => isRendered(dialog) && !dialog.closest('[aria-hidden=true]'))
      .at(-1) ?? null
  );
}

/**
 * @param {Element} element
 * @param {string | undefined} name
 */
function isNamed(element, name) {
  if (name === undefined) return true;
  const wanted = fold(name);
  return fold(labelOf(element)) === wanted || (wanted !== '' && fold(nameOf(element)) === wanted);
}

/**
 * The words that an element's name must hold, where that can be told without working the name out.
 * @param {Element} element
 */
function plainWords(element) {
  const plain =
    element.matches('a, td, li, div, span') &&
    !element.firstElementChild &&
    !shadowOf(element) &&
    !element.matches('[aria-label], [aria-labelledby]');
  const text = plain ? (element.textContent ?? '') : '';
  return text.length > LONGEST_LABEL || /[([+⌘⌥⇧⌃]/.test(text) ? '' : squash(text);
}

const wordsOfControls = perPage(
  () => new Map(pageControls().map((control) => [control, plainWords(control)])),
);

/**
 * The elements of a role, less those whose own text rules a name out. Names are slow to work out.
 * @param {string} role
 * @param {string | undefined} name
 * @param {Element} [top]
 */
function mayBeNamed(role, name, top) {
  if (!name || !NAMED_BY_CONTENT.has(role)) return withRole(role, top);
  const [wanted, known] = [squash(name), CONTROL_ROLES.has(role) && lasting.get(wordsOfControls)];
  return withRole(role, top).filter((element) =>
    wanted.includes(known ? known.get(element) : plainWords(element)),
  );
}

/**
 * The innermost elements that show exactly these words.
 * @param {string} words
 */
function showingText(words) {
  const length = squash(words).length;
  const found = [
    ...elementsContaining(words).filter(
      (element) => squash(element.textContent ?? '').length < length + 200,
    ),
    ...queryAll('[aria-label], [title]').filter((element) => !roleOf(element)),
  ].filter(
    (element) =>
      (roleOf(element) ? fold(shownText(element)) === fold(words) : isNamed(element, words)) &&
      isRendered(element),
  );
  return [...new Set(found)].filter(
    (element) => !found.some((inner) => inner !== element && holds(element, inner)),
  );
}

/** @param {string} path */
function byXpath(path) {
  const found = document.evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  return Array.from({ length: found.snapshotLength }, (_, index) =>
    found.snapshotItem(index),
  ).filter((node) => node instanceof Element);
}

/**
 * Everything on show that a target's own words match, in the page or in one element.
 * @param {Query} query
 * @param {Element} [top]
 * @returns {Element[]}
 */
function matching({ role, name, css, cells }, top) {
  const all = (/** @type {string} */ selector) => queryAll(selector, top);
  const inside = (/** @type {Element[]} */ found) =>
    top ? found.filter((element) => holds(top, element)) : found;
  const usable = (/** @type {Element} */ element) =>
    isShown(element) || element.matches('[type=file]');
  if (css !== undefined) return all(css).filter(usable);
  if (role === 'xpath') return inside(byXpath(name ?? '')).filter(usable);
  if (role === 'text') return name ? inside(showingText(name)) : [];
  if (role === 'control') {
    const named = all(CONTROLS).filter(
      (element) =>
        isControl(element) &&
        isShown(element) &&
        (isNamed(element, name) || fold(attribute(element, 'placeholder')) === fold(name ?? '')),
    );
    return named.length ? named : inside(showingText(name ?? ''));
  }
  if (role === 'row') return name ? inside(rowsWith([name, ...(cells ?? [])])) : dataRows(top);
  if (role === 'section')
    return all('*').filter(
      (element) =>
        fold(sectionOf(element)) === fold(name ?? '') &&
        fold(sectionOf(parentOf(element) ?? element)) !== fold(name ?? ''),
    );
  if (role === 'dialog')
    return all('*').filter(
      (element) =>
        dialogOf(element) === element &&
        isRendered(element) &&
        (name === undefined || fold(dialogTitle(element)) === fold(name)),
    );
  return mayBeNamed(role ?? '', name, top).filter(
    (element) => isShown(element) && isNamed(element, name),
  );
}

/**
 * In a loop: the matches in its row, or else those that no other row has.
 * @param {Query} query
 * @returns {Element[]}
 */
function candidates(query) {
  if (!query.row) return matching(query);
  const row = currentRow(query.row);
  const own = row ? matching(query, row) : [];
  if (own.length) return own;
  const inOtherRow = otherRows(query.row);
  return matching(query).filter((element) => !inOtherRow(element));
}

/**
 * @param {Element[]} elements
 * @param {number | undefined} nth
 */
const atPosition = (elements, nth) =>
  nth ? [elements.at(nth > 0 ? nth - 1 : nth) ?? []].flat() : elements;

/** @param {Query} within */
const scopesOf = (within) =>
  within.node ? [elementOf(within.node) ?? []].flat() : atPosition(candidates(within), within.nth);

/**
 * Whether an element is, by everything that the fingerprint insists on, still the recorded one.
 * @param {Element} element
 * @param {Query} query
 */
function isIdentical(element, { identity, dialog, required }) {
  if (identity && (kindOf(element) !== identity.role || !isNamed(element, identity.label)))
    return false;
  const around = dialogOf(element);
  if (
    dialog !== undefined &&
    (around ? dialog === false || fold(dialogTitle(around)) !== fold(dialog) : dialog !== false)
  )
    return false;
  return (
    !required ||
    Object.entries(required).every(([fact, value]) => Reflect.get(factsOf(element), fact) === value)
  );
}

/**
 * The cached selector's element, if it is still the recorded one.
 * @param {Query} query
 */
function bySelector(query) {
  if (!query.selector || query.role === 'row') return null;
  const hits = document.querySelectorAll(query.selector);
  const [element] = hits;
  const same =
    hits.length === 1 &&
    isShown(element) &&
    (query.css !== undefined || (kindOf(element) === query.role && isNamed(element, query.name)));
  return same && isIdentical(element, query) ? element : null;
}

/**
 * Narrows several matches to the one that was meant, where evidence allows.
 * @param {Element[]} found
 * @param {Query} query
 */
function tellApart(found, query) {
  if (query.marks) {
    for (const [fact, value] of Object.entries(query.marks)) {
      const marked = found.filter((element) => Reflect.get(factsOf(element), fact) === value);
      if (marked.length === 1) return marked;
    }
    // A selector may find just one of the twins, but its place is among them all.
    const alike =
      query.css !== undefined && !query.within && found.length === 1 ? alikeOf(found[0]) : found;
    const [index, count] = query.place ?? [];
    return found.filter((element) => alike.length === count && alike.indexOf(element) === index);
  }
  if (found.length < 2) return found;
  const modal = topModal();
  const reachable = found.filter(
    (element) =>
      (!modal || holds(modal, element)) && !element.closest('[aria-hidden=true], [inert]'),
  );
  const rest = reachable.length ? reachable : found;
  const href = destinationOfLink(rest[0]);
  if (href && rest.every((element) => destinationOfLink(element) === href))
    return [rest.find((link) => pointOn(link, null)) ?? rest[0]];
  return rest;
}

/**
 * @param {Query} query
 * @returns {{ found: Element[], cached: boolean }}
 */
function lookUp(query) {
  if (query.node)
    return {
      found: [elementOf(query.node) ?? []].flat().filter((element) => element.isConnected),
      cached: false,
    };
  const cached = bySelector(query);
  // A selector knows places, not rows: with an anchor or twins it only confirms what the words find.
  if (cached && !query.within && !query.row && !query.marks && !query.nth)
    return { found: [cached], cached: true };
  const scopes = query.within && scopesOf(query.within);
  const inScope = candidates(query).filter(
    (element) => !scopes || scopes.some((scope) => belongsTo(scope, element)),
  );
  const identical = inScope.filter((element) => isIdentical(element, query));
  const found = query.nth ? atPosition(identical, query.nth) : tellApart(identical, query);
  return { found, cached: found.length === 1 && found[0] === cached };
}

/**
 * How many elements on show a target matches.
 * @param {Query} query
 */
function countOf(query) {
  const scopes = query.within && scopesOf(query.within);
  if (scopes && query.role === 'row' && !query.name)
    return scopes.flatMap((scope) => dataRows(scope)).length;
  return candidates(query).filter(
    (element) => !scopes || scopes.some((scope) => belongsTo(scope, element)),
  ).length;
}
