// Exact look-up of a target. Anything short of exact is the matcher's business.

/**
 * Mirrors `Query` in Rust.
 * @typedef {object} Query
 * @property {number} [node] An element from a snapshot. Nothing else applies then.
 * @property {number[]} [not_nodes] Elements that are passed over.
 * @property {string} [role]
 * @property {string} [name] Absent: any name. Empty: no name.
 * @property {string[]} [cells] Further cells of a row.
 * @property {Piece[][]} [patterns] In place of a name and cells: what each must fit.
 * @property {boolean} [regroups] For a row: whether its record may have lost that markup.
 * @property {string} [css]
 * @property {number} [nth] From 1; -1 is the last.
 * @property {boolean} [takes_first] Whether the first of several matches is meant.
 * @property {Query} [within]
 * @property {RowLocator} [row] The item that a loop is at.
 * @property {boolean} [row_only] Whether the target is known to stand in that item.
 * @property {Query} [sought] In a scope that is only a loop's item: the target that is looked for.
 * @property {string} [selector] The cached selector, tried first.
 * @property {{ role: string, label?: string }} [identity] What a CSS target must still be.
 * @property {string | false} [dialog] The title of its dialog, or false for none.
 * @property {Record<string, string>} [required] Facts that must all hold.
 * @property {Record<string, string>} [marks] Facts of which one tells it from its twins.
 * @property {[number, number]} [place] Its index among its twins, and their number.
 * @property {boolean} [by_markup] Whether the cached selector tells it from its twins.
 * @property {{ path: string, facts: [string, string][] }} [kin] For a pattern: the recorded element's.
 * @property {string} [part] CSS for the part of it to press, if it has that.
 * @property {TextPlace} [caret] The place in an editor to press.
 */

/** The dialog that keeps a person from the rest of the page, if any. */
function topModal() {
  const modals = [...document.querySelectorAll('dialog:modal, [aria-modal=true]')];
  return (
    modals.findLast((modal) => isRendered(modal) && !closestTo(modal, '[aria-hidden=true]')) ?? null
  );
}

/**
 * @param {Element} element
 * @param {string | undefined} name
 */
function isNamed(element, name) {
  if (name === undefined) return true;
  const wanted = fold(name);
  if (fold(labelOf(element)) === wanted) return true;
  return wanted !== '' && [nameOf(element), nameOnHover(element)].map(fold).includes(wanted);
}

/**
 * The words of a control that shows none, such as an icon whose label slides out under the pointer.
 * @param {Element} element
 */
function nameOnHover(element) {
  const isIcon = isControl(element) && element.firstElementChild && !tidy(shownText(element));
  if (!isIcon || !NAMED_BY_CONTENT.has(roleOf(element))) return '';
  return tidy(contentName(element, { visited: new Set([element]), includesHidden: true }));
}

/**
 * The words that an element's name must hold, where that can be told without working the name out.
 * @param {Element} element
 */
function plainWords(element) {
  const isNamedByText =
    fits(element, 'a, td, li, div, span') &&
    !element.firstElementChild &&
    !shadowOf(element) &&
    !fits(element, '[aria-label], [aria-labelledby]');
  if (!isNamedByText) return '';

  // A label is cut short, and loses counts and shortcuts.
  const text = rawTextOf(element);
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

  const wanted = squash(name);
  const known = CONTROL_ROLES.has(role) && pageCache.get(wordsOfControls);
  return withRole(role, top).filter((element) =>
    wanted.includes(known ? known.get(element) : plainWords(element)),
  );
}

/** The options of a native list that shows several at once. A dropdown's are not in the page. */
const LISTED_OPTIONS = 'select:is([multiple], [size]:not([size="0"], [size="1"])) option';

/** An element's text may include this much that is not on show, such as a tooltip's. */
const MOST_HIDDEN_TEXT = 200;

/**
 * The innermost elements that show exactly these words.
 * @param {string} words
 */
function showingText(words) {
  const longest = squash(words).length + MOST_HIDDEN_TEXT;
  const withText = elementsContaining(words).filter(
    (element) => squash(rawTextOf(element)).length < longest,
  );
  const withLabel = queryAll('[aria-label], [title]').filter((element) => !roleOf(element));
  const saysIt = (/** @type {Element} */ element) =>
    roleOf(element) ? fold(shownText(element)) === fold(words) : isNamed(element, words);

  const all = [...new Set([...withText, ...withLabel])];
  const found = all.filter((element) => saysIt(element) && isRendered(element));
  const innermost = found.filter(
    (element) => !found.some((inner) => inner !== element && holds(element, inner)),
  );
  return innermost.map(nodeNamedBy);
}

/** @param {string} path */
function byXpath(path) {
  const result = document.evaluate(path, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, index) =>
    result.snapshotItem(index),
  );
  return nodes.filter((node) => node instanceof Element);
}

/**
 * Controls of any role with this name or placeholder, as other recorders name them.
 * @param {string | undefined} name
 * @param {Element} [top]
 */
function controlsNamed(name, top) {
  const hasName = (/** @type {Element} */ control) =>
    isNamed(control, name) || fold(attribute(control, 'placeholder')) === fold(name ?? '');
  return queryAll(CONTROLS, top).filter(
    (control) => isControl(control) && isShown(control) && hasName(control),
  );
}

/**
 * The outermost elements that stand under a heading.
 * @param {string} heading
 * @param {Element} [top]
 */
function sectionsUnder(heading, top) {
  const wanted = fold(heading);
  const isUnderIt = (/** @type {Element} */ element) => fold(sectionOf(element)) === wanted;
  return queryAll('*', top).filter(
    (element) => isUnderIt(element) && !isUnderIt(parentOf(element) ?? element),
  );
}

/**
 * @param {string | undefined} title
 * @param {Element} [top]
 */
function dialogsTitled(title, top) {
  const dialogs = queryAll('*', top).filter(
    (element) => dialogOf(element) === element && isRendered(element),
  );
  if (title === undefined) return dialogs;
  return dialogs.filter((dialog) => fold(dialogTitle(dialog)) === fold(title));
}

/**
 * Everything on show that a target's own words match, in the page or in one element.
 * @param {Query} query
 * @param {Element} [top]
 * @returns {Element[]}
 */
function matching({ role = '', name, css, cells = [], patterns }, top) {
  if (patterns) return matchingPatterns(role, patterns, top);
  const inside = (/** @type {Element[]} */ found) =>
    top ? found.filter((element) => holds(top, element)) : found;
  // A file input is often hidden behind a button, and takes its files all the same.
  const isUsable = (/** @type {Element} */ element) =>
    isShown(element) || fits(element, '[type=file]');
  const isIt = (/** @type {Element} */ element) => isShown(element) && isNamed(element, name);

  if (css !== undefined) return queryAll(css, top).filter(isUsable);
  switch (role) {
    case 'xpath':
      return inside(byXpath(name ?? '')).filter(isUsable);
    case 'text':
      return name ? inside(showingText(name)) : [];
    case 'control': {
      const named = controlsNamed(name, top);
      return named.length ? named : inside(showingText(name ?? ''));
    }
    case 'row':
      return name ? inside(rowsWith([name, ...cells])) : dataRows(top);
    case 'section':
      return sectionsUnder(name ?? '', top);
    case 'column':
      return cellsInColumn(name ?? '', top);
    case 'value':
      return inside(valuesBeside((caption) => fold(caption) === fold(name ?? '')));
    case 'option':
      return [...mayBeNamed(role, name, top), ...queryAll(LISTED_OPTIONS, top)].filter(isIt);
    case 'dialog':
      return dialogsTitled(name, top);
    default:
      return mayBeNamed(role, name, top).filter(isIt);
  }
}

/**
 * In a loop: the matches in its row, or else those outside that the step may use.
 * @param {Query} query
 * @returns {Element[]}
 */
function candidates(query) {
  if (!query.row) return matching(query);
  const row = currentRow(query.row);
  const own = row ? partsInTable(row).flatMap((part) => matching(query, part)) : [];
  if (own.length) return own;

  const matches = matching(query);
  return matches.filter(usableFromRow(query.row, !!query.row_only, matches));
}

/**
 * @param {Element[]} elements
 * @param {number | undefined} nth
 */
function atPosition(elements, nth) {
  if (!nth) return elements;
  const element = elements.at(nth > 0 ? nth - 1 : nth);
  return element ? [element] : [];
}

/**
 * Other recorders name a container without its role, as they do a control.
 * @param {Query} within
 */
function boxesNamed({ role, name, nth }) {
  if (role !== 'control' || !name || nth) return [];
  return queryAll('*').filter(
    (box) => roleOf(box) && isRendered(box) && fold(nameOf(box)) === fold(name),
  );
}

/**
 * The rows or containers that a step's `in` matches.
 * @param {Query} within
 */
function scopesOf(within) {
  const parts = partsOfRecord(within);
  if (parts.length) return parts;
  if (!within.node) return atPosition([...candidates(within), ...boxesNamed(within)], within.nth);
  const element = elementOf(within.node);
  return element ? [element] : [];
}

/**
 * A query's matches inside those.
 * @param {Query} query
 */
function candidatesInScope(query) {
  if (!query.within) return candidates(query);
  const scopes = scopesOf(query.within);
  return candidates(query).filter((element) => scopes.some((scope) => belongsTo(scope, element)));
}

/**
 * @param {Element} element
 * @param {string | false} title False for no dialog at all.
 */
function isInDialog(element, title) {
  const dialog = dialogOf(element);
  if (!dialog || title === false) return !dialog && title === false;
  return fold(dialogTitle(dialog)) === fold(title);
}

/**
 * @param {Element} element
 * @param {[string, string]} fact Its name and its value.
 */
function hasFact(element, [name, value]) {
  const fact = Reflect.get(factsOf(element), name);
  return fact === value || (name === 'href' && withoutTokens(fact) === value);
}

/**
 * An address as a fingerprint keeps it, without the query values that differ on each visit.
 * @param {string} href
 */
function withoutTokens(href) {
  const [path, query = ''] = href.split('?');
  const kept = query.split('&').filter((parameter) => !/(^|=)[^=+]{20,}$/.test(parameter));
  return kept.join('') ? `${path}?${kept.join('&')}` : path;
}

/**
 * Whether an element is, by everything that the fingerprint insists on, still the recorded one.
 * @param {Element} element
 * @param {Query} query
 */
function isIdentical(element, { identity, dialog, required = {}, not_nodes }) {
  if (not_nodes?.includes(numberOf(element))) return false;
  if (identity && !(kindOf(element) === identity.role && isNamed(element, identity.label))) {
    return false;
  }
  if (dialog !== undefined && !isInDialog(element, dialog)) return false;
  return Object.entries(required).every((fact) => hasFact(element, fact));
}

/**
 * The cached selector's element, if it is still the recorded one.
 * @param {Query} query
 */
function bySelector(query) {
  if (!query.selector || query.role === 'row' || query.patterns) return null;
  const hits = document.querySelectorAll(query.selector);
  if (hits.length !== 1 || !isShown(hits[0])) return null;

  const [element] = hits;
  const fitsTarget =
    query.css !== undefined || (kindOf(element) === query.role && isNamed(element, query.name));
  return fitsTarget && isIdentical(element, query) ? element : null;
}

/**
 * Whether the cached selector finds this very element. The first two tests spare each of a loop's
 * rows a search of the whole list.
 * @param {Element} element
 * @param {Query} query
 */
const isCached = (element, query) =>
  !!query.selector &&
  fits(element, query.selector) &&
  document.querySelector(query.selector) === element &&
  bySelector(query) === element;

/**
 * The recorded one of several twins: by a fact that only it has, by its position, or else by markup
 * around it that only it has.
 * @param {Element[]} found
 * @param {Query} query
 * @param {Element | null} cached What the cached selector finds.
 */
function recordedTwin(found, query, cached) {
  for (const fact of Object.entries(query.marks ?? {})) {
    const marked = found.filter((element) => hasFact(element, fact));
    if (marked.length === 1) return marked;
  }

  // A selector may find just one of the twins, but its position is among them all.
  const isOneOfMore = query.css !== undefined && !query.within && found.length === 1;
  const twins = isOneOfMore ? alikeOf(found[0]).filter((each) => isIdentical(each, query)) : found;
  const [index, count] = query.place ?? [];
  if (twins.length === count) return found.filter((element) => twins.indexOf(element) === index);

  // With more or fewer twins a position says nothing.
  return query.by_markup ? found.filter((element) => element === cached) : [];
}

/**
 * Narrows several matches to the one that was meant, where evidence allows.
 * @param {Element[]} found
 * @param {Query} query
 * @param {Element | null} cached
 */
function tellApart(found, query, cached) {
  if (query.marks) return recordedTwin(found, query, cached);
  if (found.length < 2) return found;

  const modal = topModal();
  const isReachable = (/** @type {Element} */ element) =>
    (!modal || holds(modal, element)) &&
    !closestTo(element, '[aria-hidden=true], [inert]') &&
    !isKeptFromSight(element);
  const reachable = found.filter(isReachable);
  const rest = closestKin(reachable.length ? reachable : found, query.kin);
  if (query.takes_first) {
    // The tools that take a first match also mind letter case.
    const sameCase = rest.filter((element) => !query.css && labelOf(element) === query.name);
    return (sameCase.length ? sameCase : rest).slice(0, 1);
  }

  // Links to one address are as good as one another.
  const href = destinationOfLink(rest[0]);
  if (href && rest.every((element) => destinationOfLink(element) === href)) {
    return [rest.find((link) => pointOn(link, null)) ?? rest[0]];
  }
  return rest;
}

/**
 * @param {Query} query
 * @returns {{ found: Element[], cached: boolean }}
 */
function lookUp(query) {
  if (query.node) {
    const element = elementOf(query.node);
    return { found: element?.isConnected ? [element] : [], cached: false };
  }

  // A selector knows positions and not records. With a row or twins, it can only confirm what the
  // target's words find.
  const selectorSuffices = !query.within && !query.row && !query.marks && !query.nth;
  const cached = selectorSuffices || query.marks ? bySelector(query) : null;
  if (cached && selectorSuffices) return { found: [cached], cached: true };

  const identical = candidatesInScope(query).filter((element) => isIdentical(element, query));
  const found = query.nth ? atPosition(identical, query.nth) : tellApart(identical, query, cached);
  return { found, cached: found.length === 1 && isCached(found[0], query) };
}

/**
 * Whether a replay's look-up gives this very element, or one that a press on it would work too.
 * @param {Query} query
 * @param {number} node
 */
function findsElement(query, node) {
  const element = liveElement(node);
  const { found } = lookUp(query);
  if (found.length !== 1) return false;

  const destination = destinationOfLink(element);
  const doesTheSame = !!destination && destinationOfLink(found[0]) === destination;
  // The bare ground of a box shows the words of a button in it, and is not that button.
  const isOtherControl = found[0] !== element && isControl(found[0]) && !isControl(element);
  const isGround = isOtherControl && !reaches(element, found[0]);
  return (holds(element, found[0]) && !isGround) || doesTheSame;
}

/**
 * How many elements on show a target matches.
 * @param {Query} query
 */
function countOf(query) {
  if (query.within && query.role === 'row' && !query.name && !query.patterns) {
    return scopesOf(query.within).flatMap((scope) => dataRows(scope)).length;
  }
  return candidatesInScope(query).length;
}
