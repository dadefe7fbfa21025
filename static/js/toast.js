import { element } from "./dom.js";

const area = document.getElementById("toasts");

function fade(toast) {
  toast.addEventListener("click", () => toast.remove());
  setTimeout(() => toast.remove(), Math.min(3500 + toast.textContent.length * 60, 15000));
}

export function toast(level, text) {
  fade(area.appendChild(element("p", { className: `toast ${level}`, textContent: text, dir: "auto" })));
}

for (const shown of area.children) fade(shown);
