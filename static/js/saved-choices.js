// A menu, a radio button or a form that saves at each change goes back to what is saved when its request fails.
import { on } from "./dom.js";

on("htmx:afterRequest", "select[hx-post], [type=radio][hx-post], form[hx-trigger=change]", (source, { detail }) => {
  if (detail.elt !== source) return;
  const group = source.type === "radio" ? document.getElementsByName(source.name) : source.querySelectorAll("option, input");
  for (const choice of group) {
    const [shown, saved] = choice.matches("option") ? ["selected", "defaultSelected"] : ["checked", "defaultChecked"];
    if (detail.successful) choice[saved] = choice[shown];
    else choice[shown] = choice[saved];
  }
});
