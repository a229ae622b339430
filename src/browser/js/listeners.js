// Where the page is known to listen for input. Only the protocol can find that out, which is slow,
// and a page that has attached a listener keeps it.

/** @typedef {'pointer' | 'field'} ListenedEvents */

/** @type {Record<ListenedEvents, WeakSet<Node>>} */
const listeningNodes = { pointer: new WeakSet(), field: new WeakSet() };

/**
 * @param {Node} node
 * @param {ListenedEvents} events
 */
function noteListener(node, events) {
  listeningNodes[events].add(node);
}

/**
 * Mirrors `KnownListeners` in Rust.
 * @param {Element} element
 */
function knownListenersOf(element) {
  const nearestOf = (/** @type {WeakSet<Node>} */ listening) => {
    if (listening.has(element)) return 'own';
    if (closestWhere(element, (at) => listening.has(at))) return 'ancestor';
    return listening.has(document) ? 'document' : 'none';
  };
  return { pointer: nearestOf(listeningNodes.pointer), field: nearestOf(listeningNodes.field) };
}
