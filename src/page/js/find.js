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
 * @property {string} [selector] The cached selector, tried first.
 * @property {{ role: string, label?: string }} [identity] What a CSS target must still be.
 * @property {string | false} [dialog] The title of the dialog that it must be in, or false for none.
 * @property {Record<string, string>} [required] Facts that must all hold.
 * @property {Record<string, string>} [marks] Facts of which one tells it from its twins.
 * @property {[number, number]} [place] Its index among its twins, and their number.
 */

/** The dialog that keeps a person from the rest of the page, if any. */
function topModal() {
  return [...document.querySelectorAll('dialog:modal, [aria-modal=true]')].filter((dialog) => isRendered(dialog) && !dialog.closest('[aria-hidden=true]')).at(-1) ?? null;
}

/** @param {Element} element @param {string | undefined} name */
function isNamed(element, name) {
  if (name === undefined) return true;
  const wanted = fold(name);
  return fold(labelOf(element)) === wanted || (wanted !== '' && fold(nameOf(element)) === wanted);
}

/** The innermost elements that show exactly these words. @param {string} words */
function showingText(words) {
  const length = squash(words).length;
  const found = [...elementsContaining(words).filter((element) => squash(element.textContent ?? '').length < length + 200),
    ...queryAll('[aria-label], [title]').filter((element) => !roleOf(element))]
    .filter((element) => (roleOf(element) ? fold(shownText(element)) === fold(words) : isNamed(element, words)) && isRendered(element));
  return [...new Set(found)].filter((element) => !found.some((inner) => inner !== element && holds(element, inner)));
}

/** A row that holds data: a table's heading row is none. @param {Element} row */
const isDataRow = (row) => !!rowKind(row) && !row.closest('thead, nav') && (rowKind(row) !== 'table' || !!row.querySelector('td, [role=cell], [role=gridcell]'));

/** Everything on show that a target's own words match. @param {Query} query @returns {Element[]} */
function matching({ role, name, css, cells }) {
  if (css !== undefined) return queryAll(css).filter((element) => isShown(element) || element.matches('[type=file]'));
  if (role === 'text') return name ? showingText(name) : [];
  if (role === 'row' && name) return rowsWith([name, ...cells ?? []]);
  if (role === 'row') {
    const rows = queryAll('*').filter((row) => isDataRow(row) && isRendered(row));
    return ['table', 'list', 'repeat'].map((kind) => rows.filter((row) => rowKind(row) === kind)).find((some) => some.length) ?? [];
  }
  if (role === 'section') return queryAll('*').filter((element) => fold(sectionOf(element)) === fold(name ?? '') && fold(sectionOf(parentOf(element) ?? element)) !== fold(name ?? ''));
  if (role === 'dialog') return queryAll('*').filter((element) => dialogOf(element) === element && isRendered(element) && (name === undefined || fold(dialogTitle(element)) === fold(name)));
  return queryAll(CONTROL_ROLES.has(role ?? '') ? CONTROLS : '*').filter((element) => roleOf(element) === role && isShown(element) && isNamed(element, name));
}

/** @param {Element[]} elements @param {number | undefined} nth */
const atPosition = (elements, nth) => (nth ? [elements.at(nth > 0 ? nth - 1 : nth) ?? []].flat() : elements);

/** @param {Query} within */
const scopesOf = (within) => atPosition(matching(within), within.nth);

/** Whether an element is, by everything that the fingerprint insists on, still the recorded one. @param {Element} element @param {Query} query */
function isIdentical(element, { identity, dialog, required }) {
  if (identity && (kindOf(element) !== identity.role || !isNamed(element, identity.label))) return false;
  const around = dialogOf(element);
  if (dialog !== undefined && (around ? dialog === false || fold(dialogTitle(around)) !== fold(dialog) : dialog !== false)) return false;
  return !required || Object.entries(required).every(([fact, value]) => Reflect.get(factsOf(element), fact) === value);
}

/** The cached selector's element, if it is still the recorded one. @param {Query} query */
function bySelector(query) {
  if (!query.selector || query.role === 'row') return null;
  const hits = document.querySelectorAll(query.selector);
  const [element] = hits;
  const same = hits.length === 1 && isShown(element) && (query.css !== undefined || (kindOf(element) === query.role && isNamed(element, query.name)));
  return same && isIdentical(element, query) ? element : null;
}

/** Narrows several matches to the one that was meant, where evidence allows. @param {Element[]} found @param {Query} query */
function tellApart(found, query) {
  if (query.marks) {
    for (const [fact, value] of Object.entries(query.marks)) {
      const marked = found.filter((element) => Reflect.get(factsOf(element), fact) === value);
      if (marked.length === 1) return marked;
    }
    return query.place && found.length === query.place[1] ? [found[query.place[0]]] : [];
  }
  if (found.length < 2) return found;
  const modal = topModal();
  const reachable = found.filter((element) => (!modal || holds(modal, element)) && !element.closest('[aria-hidden=true], [inert]'));
  const rest = reachable.length ? reachable : found;
  const href = hrefOf(rest[0]);
  if (href && rest.every((element) => hrefOf(element) === href)) return [rest.find((link) => pointOn(link, null)) ?? rest[0]];
  return rest;
}

/** @param {Query} query @returns {{ found: Element[], cached: boolean }} */
function lookUp(query) {
  if (query.node) return { found: [elementOf(query.node) ?? []].flat().filter((element) => element.isConnected), cached: false };
  const cached = bySelector(query);
  // A selector knows places, not rows: with an anchor or twins it only confirms what the words find.
  if (cached && !query.within && !query.marks && !query.nth) return { found: [cached], cached: true };
  const scopes = query.within && scopesOf(query.within);
  const inScope = matching(query).filter((element) => !scopes || scopes.some((scope) => belongsTo(scope, element)));
  const identical = inScope.filter((element) => isIdentical(element, query));
  const found = query.nth ? atPosition(identical, query.nth) : tellApart(identical, query);
  return { found, cached: found.length === 1 && found[0] === cached };
}
