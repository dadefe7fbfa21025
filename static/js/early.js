// A page shows before its other scripts have run. What is done to it meanwhile waits for them.
// This is no module, since a module would itself run only after the page has been read.
{
  const loading = new AbortController();
  const held = [];

  const hold = (event, control, repeat) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!held.some((other) => other.control === control && other.type === event.type)) held.push({ control, type: event.type, repeat });
  };
  const whileLoading = (type, handler) => addEventListener(type, handler, { capture: true, signal: loading.signal });

  whileLoading("click", (event) => {
    const button = event.target.closest("button");
    if (button) hold(event, button, () => button.click());
  });
  whileLoading("submit", (event) => hold(event, event.target, () => event.target.requestSubmit(event.submitter)));
  for (const type of ["input", "change"]) {
    whileLoading(type, (event) => hold(event, event.target, () => event.target.dispatchEvent(new Event(type, { bubbles: true }))));
  }

  // The window hears this after the document, where htmx starts.
  addEventListener("DOMContentLoaded", () => {
    loading.abort();
    for (const { repeat } of held) repeat();
  });

  // If htmx did not load, the browser would put such a form's fields, and any key among them, into the address.
  addEventListener("submit", (event) => event.target.matches("[hx-post]") && event.preventDefault());
}
