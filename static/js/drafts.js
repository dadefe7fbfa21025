// What is typed or attached but not yet sent, kept in this browser for each chat.
import { chatId, form } from "./composer.js";

const attachments = document.getElementById("attachments");
const keyNow = () => `draft ${form.dataset.person} ${chatId()}`;
let key = form && keyNow();

function keep() {
  const files = [...attachments.querySelectorAll(".attachment:has(input)")].map((chip) => chip.outerHTML).join("");
  const text = form.elements.text.value;
  // A new chat gets its id with its first message.
  localStorage.removeItem(key);
  key = keyNow();
  try {
    if (text || files) localStorage.setItem(key, JSON.stringify({ text, files }));
  } catch {
    // The browser's store is full. The text is still in the composer.
  }
}

if (form) {
  const draft = JSON.parse(localStorage.getItem(key));
  if (draft) {
    form.elements.text.value = draft.text;
    attachments.innerHTML = draft.files;
  }
  form.elements.text.addEventListener("input", keep);
  form.addEventListener("htmx:afterRequest", keep);
  new MutationObserver(keep).observe(attachments, { childList: true });
}
