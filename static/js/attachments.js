// Files come by the picker, by pasting or by dropping, and upload at once.
import { on, post, root } from "./dom.js";
import { form, isTemporary, warn } from "./composer.js";

export function showProblems() {
  const chips = document.querySelectorAll("#attachments [data-problem]");
  warn([...chips].map((chip) => chip.dataset.problem).join(" "), "warning");
}

async function upload(file) {
  const limit = Number(form.dataset.maxUploadMb);
  if (isTemporary) return warn("A temporary chat takes no files, since they would be stored.");
  if (file.size > limit * 2 ** 20) return warn(`“${file.name}” is larger than ${limit} MB, the limit for a file.`);
  const chip = document.getElementById("upload").content.firstElementChild.cloneNode(true);
  chip.firstElementChild.textContent = file.name;
  document.getElementById("attachments").append(chip);
  try {
    (await import("./upload.js")).send(file, chip);
  } catch {
    chip.remove();
    warn(`“${file.name}” could not be uploaded.`);
  }
}

if (form) {
  const picker = document.getElementById("file-picker");
  form.elements.attach.addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    [...picker.files].forEach(upload);
    picker.value = "";
  });

  form.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Spreadsheets and word processors also put a picture of the copied text on the clipboard.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    [...files].forEach(upload);
  });

  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", type === "dragover");
      if (type === "drop") [...event.dataTransfer.files].forEach(upload);
    });
  }

  on("click", "[data-detach]", (button) => {
    const { text } = button.form.elements;
    const chip = button.parentElement;
    chip.remove();
    post(`${root}/attachments/${chip.firstElementChild.value}/remove`).catch(() => null);
    if (chip.dataset.problem) showProblems();
    text.focus();
  });
}
