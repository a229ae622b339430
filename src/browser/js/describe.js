// A target among its neighbours, rivals and twins, as a fingerprint keeps it.

/** How many surrounding controls a fingerprint keeps, for the matcher to place the target among. */
const NEIGHBOURS = 8;
const MOST_RIVALS = 60;
const MOST_OPTIONS = 40;
const MOST_TWINS = 12;
const MOST_HIDDEN_TWINS = 3;
/** With more controls than this, only those next to the target in the markup are measured. */
const MOST_AROUND = 400;
/** Added to the distance of a control in another dialog, so that it comes after all the rest. */
const OTHER_DIALOG_PIXELS = 1e5;

/**
 * The scrolled box around an element, if any. A virtual list draws a row only when it is scrolled
 * to.
 * @param {Element} element
 */
function scrollOf(element) {
  const box = closestWhere(parentOf(element), (at) => at.scrollTop > 0);
  if (!box) return null;
  return {
    selector: box === document.scrollingElement ? '' : selectorOf(box),
    top: Math.round(box.scrollTop),
  };
}

/**
 * The same for a box that is scrolled sideways, which may draw only the columns in view.
 * @param {Element} element
 */
function sidewaysScrollOf(element) {
  const box = closestTo(element, GRIDS) && sidewaysBoxOf(element);
  if (!box || box === document.scrollingElement) return null;
  return { selector: selectorOf(box), left: Math.round(box.scrollLeft) };
}

/**
 * Where an element is, or would be, among others in the page's order.
 * @param {Element[]} all
 * @param {Element} element
 */
function indexInPageOrder(all, element) {
  const ownIndex = all.indexOf(element);
  if (ownIndex >= 0) return ownIndex;

  // Positions can't be compared across shadow roots, so the outermost host stands in.
  const host = closestWhere(element, (at) => rootOf(at) === document) ?? element;
  const nextIndex = all.findIndex(
    (other) => host.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  return nextIndex >= 0 ? nextIndex : all.length;
}

/**
 * All the elements, or on a large page the visible ones just before and after `element`.
 * @param {Element[]} all In the page's order.
 * @param {Element} element
 */
function aroundIn(all, element) {
  if (all.length <= MOST_AROUND) return all;

  // An iterator, so that no more elements are measured than are taken.
  const firstShown = (/** @type {Element[]} */ side) =>
    side
      .values()
      .filter(isShown)
      .take(MOST_RIVALS / 2)
      .toArray();
  const index = indexInPageOrder(all, element);
  const before = all.slice(0, index).reverse();
  return [...firstShown(before), ...firstShown(all.slice(index))];
}

/**
 * Everything visible that an element's role and name would find, itself included.
 * @param {Element} element
 */
function alikeOf(element) {
  const role = kindOf(element);
  if (role === 'element') return queryAll(ownSelector(element)).filter(isShown);
  return matching({ role, name: labelOf(element) });
}

/**
 * Whether neither element contains the other.
 * @param {Element} one
 * @param {Element} other
 */
const areDisjoint = (one, other) => !holds(one, other) && !holds(other, one);

/**
 * The hidden controls of the same role and name, which could be taken for the element if they
 * came into view.
 * @param {Element} element
 * @param {ElementFacts} facts
 */
function hiddenTwinsOf(element, { role, label, href }) {
  if (!label || !isControl(element)) return [];

  const isSameLink = (/** @type {Element} */ other) => href && hrefOf(other) === href;
  return mayBeNamed(role, label).filter(
    (other) => !isShown(other) && isNamed(other, label) && !isSameLink(other),
  );
}

/**
 * The visible controls around an element that have other labels, nearest first. For a piece of
 * text, texts with the same markup count too.
 * @param {Element} element
 * @param {ElementFacts} facts
 */
function labelledAround(element, facts) {
  const texts = CONTROL_ROLES.has(facts.role)
    ? []
    : queryAll(ownSelector(element)).filter(hasOwnText);
  const around = new Set([...aroundIn(pageControls(), element), ...aroundIn(texts, element)]);

  const left = facts.rect[0] - scrollX;
  const top = facts.rect[1] - scrollY;
  const distanceTo = (/** @type {Element} */ other) => {
    const box = other.getBoundingClientRect();
    // A vertical distance counts double, since it usually means another row.
    const pixels = Math.hypot(box.x - left, 2 * (box.y - top));
    return dialogOf(other) === dialogOf(element) ? pixels : pixels + OTHER_DIALOG_PIXELS;
  };

  const ownLabel = fold(facts.label);
  return [...around]
    .filter((other) => areDisjoint(other, element) && isShown(other))
    .filter((other) => labelOf(other) && fold(labelOf(other)) !== ownLabel)
    .map((other) => ({ other, distance: distanceTo(other) }))
    .sort((first, second) => first.distance - second.distance)
    .map(({ other }) => other);
}

/**
 * The nearest controls that will still be there on another day. Those in other rows of data may
 * not be. Look-alike boxes in which an element has no twin are a form's fields, and no data.
 * @param {Element} element
 * @param {Element[]} around
 * @param {boolean} hasTwins
 */
function neighboursAmong(element, around, hasTwins) {
  const row = rowOf(element);
  const isFormsLine = row && rowKind(row) === 'repeat' && isFieldRole(roleOf(element)) && !hasTwins;
  if (!row || rowKind(row) === 'list' || isFormsLine) return around.slice(0, NEIGHBOURS);

  const allRows = parentElementOf(row) ?? row;
  const outsideOtherRows = around.filter((other) => holds(row, other) || !holds(allRows, other));
  return outsideOtherRows.slice(0, NEIGHBOURS);
}

/**
 * The labels that a heal must not choose, because other controls have them already. Those that
 * share a word with the element's are the likeliest mistakes, and so come first.
 * @param {Element} element
 * @param {Element[]} around
 */
function rivalsAmong(element, around) {
  const words = fold(labelOf(element))
    .split(' ')
    .filter((word) => word.length > 2);
  const similar = around.filter((other) =>
    words.some((word) => fold(labelOf(other)).includes(word)),
  );

  const others = [...similar.slice(0, MOST_RIVALS / 2), ...around].filter(
    (other) => dialogOf(other) === dialogOf(element),
  );
  const rivals = [...new Set(others.map(labelOf))].slice(0, MOST_RIVALS);

  const isField = (/** @type {Element} */ other) => isFieldRole(roleOf(other));
  const ofFields = new Set(others.filter(isField).map(labelOf));
  const ofRest = new Set(others.filter((other) => !isField(other)).map(labelOf));
  const fields = rivals.filter((label) => ofFields.has(label));
  return { rivals, rival_kinds: { fields, both: fields.filter((label) => ofRest.has(label)) } };
}

/**
 * A short select's options, by which one that is renamed can be known again.
 * @param {Element} element
 */
function optionsOf(element) {
  if (!(element instanceof HTMLSelectElement) || element.length > MOST_OPTIONS) return [];
  return [...element.options].map(({ label, value }) =>
    [tidy(label), value].map((text) => cut(text, LONGEST_LABEL)),
  );
}

/**
 * Mirrors `Description` in Rust: an element, and how it differs from the rest of its page.
 * @param {Element} element
 */
function describe(element) {
  const facts = factsOf(element);
  const alike = alikeOf(element);

  // Another link that does the same is as good as this one, and so is no twin.
  const doesTheSame = (/** @type {Element} */ other) =>
    facts.href && destinationOfLink(other) === destinationOfLink(element);
  const twins = alike.filter((other) => areDisjoint(other, element) && !doesTheSame(other));
  const hiddenTwins = hiddenTwinsOf(element, facts);
  const around = labelledAround(element, facts);

  return {
    element: facts,
    selector: selectorOf(element),
    own_selector: ownSelector(element),
    twins: twins.slice(0, MOST_TWINS).map(factsOf),
    unseen: hiddenTwins.slice(0, MOST_HIDDEN_TWINS).map(factsOf),
    place: [alike.indexOf(element), alike.length],
    near: neighboursAmong(element, around, twins.length > 0).map(factsOf),
    ...rivalsAmong(element, around),
    options: optionsOf(element),
    language: pageLanguage(),
    rows: rowsAround(element, twins),
    question: questionAround(element),
    scroll: scrollOf(element),
    sideways: sidewaysScrollOf(element),
    origin: location.origin,
  };
}
