// Inside the sandboxed frame: Mermaid's source in, an SVG document out.
let count = 0;

addEventListener("message", async ({ source, data, ports: [port] }) => {
  if (source !== parent) return;
  try {
    const look = { theme: data.dark ? "dark" : "neutral", fontFamily: "system-ui, sans-serif", htmlLabels: false };
    mermaid.initialize({ ...look, startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true });
    const { svg } = await mermaid.render(`diagram-${++count}`, data.source);
    const drawing = new DOMParser().parseFromString(svg, "text/html").querySelector("svg");
    // An image needs a size of its own, and XML where Mermaid writes HTML.
    for (const side of ["width", "height"]) drawing.setAttribute(side, drawing.viewBox.baseVal[side]);
    port.postMessage({ svg: new XMLSerializer().serializeToString(drawing) });
  } catch (error) {
    port.postMessage({ problem: String(error.message ?? error).split("\n")[0].slice(0, 200) });
  }
});
