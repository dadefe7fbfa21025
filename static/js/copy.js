import { on } from "./dom.js";
import { toast } from "./toast.js";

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
