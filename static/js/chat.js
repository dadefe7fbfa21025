// The chat page: it starts following each reply that is being written, and joins the other components.
import { on } from "./dom.js";
import { follow } from "./reply.js";
import { enhance } from "./prose.js";
import "./composer.js";
import "./attachments.js";
import "./embeds.js";

const popover = document.getElementById("popover");

function takeUp() {
  for (const reply of document.querySelectorAll(".reply[aria-busy]")) follow(reply);
  enhance(document.getElementById("messages"));
}

takeUp();
document.addEventListener("htmx:afterSwap", takeUp);
on("reply-resumed", ".reply", (reply) => follow(reply));

popover.addEventListener("htmx:afterSwap", () => popover.open || popover.showModal());
document.addEventListener("valves-saved", () => setTimeout(() => popover.close()));
popover.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // A saved form is not shown again.
  if (detail.xhr.getResponseHeader("HX-Trigger")) detail.shouldSwap = false;
});
