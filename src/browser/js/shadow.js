// Closed shadow roots, which only the protocol can open.

/**
 * Elements that were asked about, and tags known to have no closed root.
 * @type {WeakSet<Element>}
 */
const probedHosts = new WeakSet();
/** @type {Set<string>} */
const plainTags = new Set();

/**
 * Elements that may hide a closed shadow root: custom ones, and boxes that have a size but no
 * content.
 */
function possibleHosts() {
  return queryAll('*')
    .filter(
      (element) =>
        !probedHosts.has(element) &&
        !shadowOf(element) &&
        !plainTags.has(element.localName) &&
        element.localName !== TOOLBAR_TAG &&
        (element.localName.includes('-')
          ? element.matches(':defined')
          : element.matches('div:empty, span:empty') &&
            element.clientHeight > 16 &&
            element.clientWidth > 40),
    )
    .slice(0, 200);
}

/**
 * Takes the protocol's answer about one of `possibleHosts`.
 * @param {Element} host
 * @param {ShadowRoot | undefined} root
 */
function adoptRoot(host, root) {
  probedHosts.add(host);
  if (root) {
    closedRoots.set(host, root);
    lasting.clear();
    watchRoot(root);
  } else if (host.localName.includes('-')) plainTags.add(host.localName);
}
