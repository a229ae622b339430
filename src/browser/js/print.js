// Takes the place of the print dialog, in the page's own world, for a routine that saves what a page
// prints. While that dialog is open the browser makes no PDF. The block keeps its names from the page.
{
  /** A new window may be printed before anything listens there, so it is told for up to 10 s. */
  const TELLING_EVERY_MS = 50;
  const MOST_TELLINGS = 200;

  /** @param {Window} view */
  const catchPrinting = (view) => {
    const tell = (/** @type {number} */ times) => {
      const wasHeard = !view.dispatchEvent(new Event('retread-print', { cancelable: true }));
      if (!wasHeard && times) setTimeout(tell, TELLING_EVERY_MS, times - 1);
    };

    view.print = () => {
      // A window that is opened for printing closes itself at once, and must stay until it is saved.
      const close = view.close.bind(view);
      view.close = () => view.addEventListener('retread-printed', close);
      tell(MOST_TELLINGS);
    };
  };

  catchPrinting(window);

  // Its opener has a new window before this script has run there.
  window.open = new Proxy(window.open, {
    apply(open, self, parameters) {
      const opened = Reflect.apply(open, self, parameters);
      try {
        catchPrinting(opened);
      } catch {
        // There is none, or it is another site's, which the opener can't print either.
      }
      return opened;
    },
  });
}
