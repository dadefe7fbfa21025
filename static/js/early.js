// A page shows before its modules have run, so this is none. What is done to the page meanwhile waits for them.
{
  let held = [];

  const hold = (type, controls, repeat) => addEventListener(type, (event) => {
    const control = held && event.target.closest(controls);
    if (!control || (event.key && (event.key !== "Enter" || event.shiftKey))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!held.some((other) => other.control === control && other.event.type === type)) held.push({ control, event, repeat });
  }, true);
  const dispatch = (control, event) => control.dispatchEvent(new event.constructor(event.type, event));

  hold("click", "button", (button) => button.click());
  hold("submit", "form", (form) => form.requestSubmit());
  hold("keydown", ".menu input, [data-enter-sends], #text", dispatch);
  hold("input", "*", dispatch);
  hold("change", "*", dispatch);

  // The window hears this after the document, where htmx starts.
  addEventListener("DOMContentLoaded", () => {
    const waiting = held;
    held = null;
    for (const { control, event, repeat } of waiting) repeat(control, event);
  });

  // If htmx did not load, the browser would put the fields, and any key among them, into the address.
  addEventListener("submit", (event) => event.target.matches("[hx-post]") && event.preventDefault());
}
