// What is typed or attached but not yet sent, kept in this browser for each chat.
import { chatId, form, isTemporary } from "./composer.js";

const [attachments, queue] = ["attachments", "queue"].map((id) => document.getElementById(id));
const keyNow = () => `draft ${form.dataset.person} ${chatId()}`;
let key = form && keyNow();

function keep() {
  const files = [...form.parentElement.querySelectorAll(".attachment:has(input)")].map((chip) => chip.outerHTML).join("");
  const waiting = [...queue.children].map((item) => item.children[1].textContent);
  const text = [...waiting, form.elements.text.value].filter(Boolean).join("\n\n");
  // A new chat gets its id with its first message.
  localStorage.removeItem(key);
  key = keyNow();
  try {
    if (text || files) localStorage.setItem(key, JSON.stringify({ text, files }));
  } catch {
    // The browser's store is full. The text is still in the composer.
  }
}

if (form && !isTemporary) {
  const draft = JSON.parse(localStorage.getItem(key));
  if (draft) {
    // Something may have been typed while the page was loading. A browser may also have put the draft back itself.
    const { text } = form.elements;
    const typed = text.value.replace(text.defaultValue, "");
    text.value = [draft.text, draft.text.startsWith(typed) ? "" : typed].filter(Boolean).join("\n\n");
    attachments.innerHTML = draft.files;
  }
  form.elements.text.addEventListener("input", keep);
  form.addEventListener("htmx:afterRequest", keep);
  for (const list of [attachments, queue]) new MutationObserver(keep).observe(list, { childList: true });
}
