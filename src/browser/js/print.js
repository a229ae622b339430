// Takes the place of the print dialog, in the page's own world, for a routine that saves what a page
// prints. While that dialog is open the browser makes no PDF.

window.print = () => {
  // A window that is opened for printing closes itself at once, and must stay until it is saved.
  const close = window.close.bind(window);
  window.close = () => addEventListener('retread-printed', close);
  dispatchEvent(new Event('retread-print'));
};
