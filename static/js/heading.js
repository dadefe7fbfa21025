// The chat's title, its menu and the list of chats, which the server draws together.
import { chatId } from "./composer.js";

// A model that writes the title begins when the first reply has ended.
const LOOKS_FOR_A_TITLE_MS = [1000, 3000, 8000, 20000];

export async function redrawHeading() {
  const heading = () => document.getElementById("chat-heading");
  if (heading().querySelector("[data-closes-on-choice][open]")) return setTimeout(redrawHeading, 500);
  const hadFocus = heading().contains(document.activeElement);
  await htmx.ajax("GET", `/c/${chatId()}/heading`, { source: "#announcer", swap: "none" });
  if (hadFocus) document.getElementById("chat-menu").focus();
}

export function awaitTitle() {
  for (const delay of LOOKS_FOR_A_TITLE_MS) setTimeout(redrawHeading, delay);
}

document.addEventListener("chat-changed", () => setTimeout(redrawHeading));
