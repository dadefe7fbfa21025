// What rendered Markdown can do: copy, open a source, and load media from elsewhere.
import { element, on } from "./dom.js";
import { toast } from "./toast.js";

export function enhance(root) {
  for (const block of root.querySelectorAll(".code:not(:has(> button))")) {
    block.append(element("button", { className: "button quiet small", textContent: "Copy", ariaLabel: "Copy code" }));
  }
  if ("remoteMedia" in document.body.dataset) root.querySelectorAll("a.remote[href]").forEach(loadMedia);
}

function loadMedia(link) {
  const tag = ["video", "audio"].find((name) => link.classList.contains(name)) ?? "img";
  link.replaceWith(element(tag, { src: link.href, alt: link.title, controls: true, referrerPolicy: "no-referrer" }));
}

export async function copy(text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // Pages served over plain HTTP have no clipboard object.
    document.addEventListener("copy", (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    }, { once: true });
    document.execCommand("copy");
  }
  toast("success", "Copied.");
}

on("click", "[data-copy]", (button) => copy(button.dataset.copy));
on("click", ".code > button", (button) => copy(button.parentElement.querySelector("pre").textContent));

on("click", "a.remote[href]", (link, event) => {
  event.preventDefault();
  loadMedia(link);
});

on("click", "a.cite", (link, event) => {
  event.preventDefault();
  const source = link.closest(".reply").querySelectorAll(".source")[link.textContent - 1];
  if (!source) return;
  source.open = true;
  source.querySelector("summary").focus();
  source.scrollIntoView({ block: "nearest" });
});
