// Closed shadow roots, which only the protocol can open.

/**
 * Elements that were asked about, and tags known to have no closed root.
 * @type {WeakSet<Element>}
 */
const probedHosts = new WeakSet();
/** @type {Set<string>} */
const plainTags = new Set();

/** Each costs a call of the protocol, so a page is asked about this many at a time. */
const MOST_HOSTS = 200;

/**
 * A custom element may hide a closed shadow root, and so may a box with a size but no content.
 * @param {Element} element
 */
function mayHideRoot(element) {
  if (probedHosts.has(element) || shadowOf(element)) return false;
  if (plainTags.has(tagOf(element)) || tagOf(element) === TOOLBAR_TAG) return false;
  if (tagOf(element).includes('-')) return fits(element, ':defined');

  const isEmpty = fits(element, 'div:empty, span:empty');
  return isEmpty && element.clientHeight > 16 && element.clientWidth > 40;
}

const possibleHosts = () => queryAll('*').filter(mayHideRoot).slice(0, MOST_HOSTS);

/**
 * Takes the protocol's answer about one of `possibleHosts`.
 * @param {Element} host
 * @param {ShadowRoot | undefined} root
 */
function adoptRoot(host, root) {
  probedHosts.add(host);
  if (root) {
    closedRoots.set(host, root);
    pageCache.clear();
    watchRoot(root);
  } else if (tagOf(host).includes('-')) plainTags.add(tagOf(host));
}
