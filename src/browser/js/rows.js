// Repeated rows, in any markup, and the cells that identify them.

const TABLE_ROWS = 'tr, [role=row]';
const LIST_ROWS = 'li, article, [role=listitem], [role=article], [role=treeitem]';
const POPUPS = '[role=menu], [role=listbox]';
/** Markup with no repeated sibling can stand for a row only while it is as small as one. */
const LONGEST_LONE_ROW = 240;
/**
 * For each of a row's cells, this many other rows that seem to hold its text are compared with it.
 */
const MOST_PEERS = 25;

/** The popups that were open before the last click, and what that click was aimed at. */
let lastAim = { element: /** @type {Element | null} */ (null), popups: new Set() };

/** @param {Element} element */
function rememberAim(element) {
  if (!closestWhere(element, (at) => at.matches(POPUPS)))
    lastAim = {
      element,
      popups: new Set([...document.querySelectorAll(POPUPS)].filter(isRendered)),
    };
}

/**
 * A badge or a time beside a name is a cell of its own.
 * @param {Element} element
 */
const standsApart = (element) =>
  element.matches('small, time') ||
  /(^|[-_\s])(badge|chip|pill|tag|muted)($|[-_\s])/i.test(attribute(element, 'class'));

/**
 * An element's own run of text. A highlighted part is no cell of its own: "<mark>Acme</mark>
 * Holdings" is one.
 * @param {Element} element
 */
const ownRun = (element) =>
  tidy(
    [...element.childNodes]
      .map((node) => {
        if (!(node instanceof Element)) return node instanceof Text ? node.data : '';
        return isControl(node) ||
          standsApart(node) ||
          !/^(inline|contents)$/.test(getComputedStyle(node).display) ||
          node.localName === 'br'
          ? ' '
          : shownText(node);
      })
      .join(''),
  );

/** @typedef {{ element: Element, text: string }} Cell */

/**
 * The pieces of text on show in an element.
 * @param {Element} element
 * @param {boolean} [inRun]
 * @returns {Cell[]}
 */
function cellsOf(element, inRun = false) {
  if (
    NOT_CONTENT.has(element.localName) ||
    element.matches('select, textarea, svg') ||
    isEditor(element)
  )
    return [];
  const { display } = getComputedStyle(element);
  if (display === 'none') return [];
  const merged = inRun && display === 'inline' && !isControl(element) && !standsApart(element);
  const own = !merged && hasOwnText(element);
  const inner = childrenOf(element).flatMap((child) =>
    child instanceof Element ? cellsOf(child, own || merged) : [],
  );
  return own ? [{ element, text: ownRun(element) }, ...inner] : inner;
}

/**
 * Whether two siblings were stamped from one template.
 * @param {Element} one
 * @param {Element | null} other
 */
function areAlike(one, other) {
  if (
    !other ||
    one.localName !== other.localName ||
    one.firstElementChild?.localName !== other.firstElementChild?.localName
  )
    return false;
  const sameClass = one.classList.length
    ? [...one.classList].some((name) => other.classList.contains(name))
    : !other.classList.length;
  return sameClass && Math.abs(one.childElementCount - other.childElementCount) <= 1;
}

/** 'table', 'list' or 'repeat' for a row; '' for anything else. */
const rowKind = perPass((element) => {
  if (element.matches(TABLE_ROWS)) return 'table';
  if (element.matches(LIST_ROWS)) return 'list';
  if (element.matches('td, th, tbody, [role=cell], [role=gridcell]') || isControl(element))
    return '';
  const twin = [element.nextElementSibling, element.previousElementSibling].find((sibling) =>
    areAlike(element, sibling),
  );
  if (!twin || !(element.querySelector(CONTROLS) || twin.querySelector(CONTROLS))) return '';
  const parts = new Set([
    ...cellsOf(element).map((cell) => closestWhere(cell.element, isControl) ?? cell.element),
    ...element.querySelectorAll(CONTROLS),
  ]);
  return parts.size > 1 ? 'repeat' : '';
});

/** @param {Element} element */
const rowOf = (element) => closestWhere(element, rowKind);

/**
 * Letters and digits alone, for a quick first comparison.
 * @param {string} text
 */
const squash = (text) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');

/**
 * Every element whose text contains the words, outermost first.
 * @param {string} words
 */
function elementsContaining(words) {
  const wanted = squash(words);
  /** @type {Element[]} */
  const found = [];
  /** @param {ParentNode} parent */
  function descend(parent) {
    for (const child of parent.children) {
      if (NOT_CONTENT.has(child.localName) || !squash(child.textContent ?? '').includes(wanted))
        continue;
      found.push(child);
      descend(child);
    }
  }
  allRoots().forEach(descend);
  return found;
}

/**
 * Whether an element is in `scope`, or in a menu that was opened from there and drawn elsewhere.
 * @param {Element} scope
 * @param {Element} element
 */
function belongsTo(scope, element) {
  if (holds(scope, element)) return true;
  const popup = closestWhere(element, (at) => at.matches(POPUPS));
  return (
    !!popup &&
    holds(scope, lastAim.element) &&
    !lastAim.popups.has(popup) &&
    isRendered(popup) &&
    !rowOf(popup)
  );
}

/**
 * A list's role and name where no other has them, or else its CSS.
 * @param {Element} list
 */
function listName(list) {
  const role = roleOf(list);
  const name = COLLECTIONS.has(role) && labelOf(list);
  return name && matching({ role, name }).length === 1 ? [role, name] : ['css', selectorOf(list)];
}

/**
 * The rows around an element, innermost first, with what Rust needs to choose an anchor.
 * @param {Element} element
 * @param {Element[]} twins
 */
function rowsAround(element, twins) {
  return lineage(element)
    .filter((row) => rowKind(row) && !row.matches('thead > tr'))
    .slice(0, 4)
    .map((row) => {
      const cells = cellsOf(row)
        .filter(
          (cell) =>
            cell.text.length <= LONGEST_LABEL &&
            rowOf(cell.element) === row &&
            isRendered(cell.element),
        )
        .slice(0, 12);
      const texts = new Set(cells.map((cell) => cell.text));
      const others = [
        ...new Set([
          ...(row.parentElement?.children ?? []),
          ...twins.flatMap((twin) =>
            lineage(twin).filter((at) => at.localName === row.localName && rowKind(at)),
          ),
        ]),
      ].map((peer) => ({ peer, said: peer.textContent ?? '' }));
      const peers = [
        ...new Set(
          [...texts].flatMap((text) => {
            const words = text.split(' ');
            return others
              .values()
              .filter(
                ({ peer, said }) =>
                  words.every((word) => said.includes(word)) &&
                  !holds(peer, row) &&
                  !holds(row, peer),
              )
              .take(MOST_PEERS)
              .map(({ peer }) => peer)
              .toArray();
          }),
        ),
      ];
      return {
        kind: rowKind(row),
        list: listName(row.closest(TABLES) ?? row.parentElement ?? row),
        column:
          columnOf(element) ||
          String(piecesOf(row).findIndex((piece) => piece.text === labelOf(element)) + 1),
        twins_inside: twins.filter((twin) => holds(row, twin)).length,
        cells: cells.map((cell) => {
          const control = closestWhere(cell.element, isControl);
          return {
            text: cell.text,
            own: element !== row && holds(element, cell.element),
            control: control && holds(row, control) ? roleOf(control) : '',
          };
        }),
        peers: peers.map((peer) =>
          cellsOf(peer)
            .map((cell) => cell.text)
            .filter((text) => texts.has(text)),
        ),
      };
    });
}
