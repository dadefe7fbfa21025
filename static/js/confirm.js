const dialog = document.getElementById("confirm");

export function confirmed(question, verb) {
  if (dialog.open) return Promise.resolve(false);
  dialog.querySelector("p").textContent = question;
  dialog.querySelector(".primary").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
