// Fits tables and formulas to the column, and marks whatever must still be scrolled sideways.
"use strict";

{
  const NARROW = 520; // Pixels. Below this, sentences side by side get a word to a line.
  const SENTENCE = 36; // Characters.
  const SMALLEST_FORMULA = 0.78;
  const TABLES = ".hs-table, .pst-scrollable-table-container";

  const overflow = (box) => box.scrollWidth - box.clientWidth;
  const isSentence = (cell) => cell.textContent.trim().length > SENTENCE;

  // Lays each row out as a card, whose cells carry their columns' names.
  function stack(table) {
    const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll("tbody :is(th, td)")) {
      const isTitle = cell.cellIndex === 0 && /\p{L}/u.test(cell.textContent); // A bare number is none.
      if (!isTitle && names[cell.cellIndex] && cell.textContent.trim()) cell.dataset.column = names[cell.cellIndex];
      cell.classList.toggle("hs-sentence", isSentence(cell));
    }
    table.classList.add("hs-stacked");
  }

  function fitTable(box) {
    const table = box.querySelector("table");
    table.classList.remove("hs-tight", "hs-stacked", "hs-pinned");
    const isGrid = table.tHead?.rows.length === 1 && !table.querySelector("[rowspan], [colspan]");
    const hasSentences = [...table.querySelectorAll("td")].some(isSentence);
    if (isGrid && hasSentences && box.clientWidth < NARROW) {
      if (table.rows[0].cells.length > 2 || overflow(box) > 1) return stack(table);
    }
    if (overflow(box) > 1) table.classList.add("hs-tight");
    const hasRoomToPin = table.rows[0]?.cells[0].offsetWidth < 0.45 * box.clientWidth;
    if (overflow(box) > 1 && isGrid && hasRoomToPin) table.classList.add("hs-pinned");
  }

  function fitFormula(box) {
    box.style.fontSize = "";
    const share = (box.clientWidth - 4) / box.scrollWidth;
    if (overflow(box) > 1) box.style.fontSize = `${Math.max(SMALLEST_FORMULA, share)}em`;
  }

  // The edge that hides something fades. All but code also says so in words.
  function showCue(box) {
    const hasMore = overflow(box) - Math.abs(box.scrollLeft) > 1;
    box.classList.toggle("hs-more", hasMore);
    if (box.matches("pre")) return;
    const cue = box.previousElementSibling?.matches(".hs-cue") ? box.previousElementSibling : null;
    if (overflow(box) <= 1) return cue?.remove();
    const line = cue ?? Object.assign(document.createElement("div"), { className: "hs-cue" });
    line.textContent = hasMore ? "Scroll for more →" : "← Scroll back";
    box.tabIndex = 0; // So that the arrow keys can scroll it.
    if (!cue) box.before(line);
  }

  const widths = new WeakMap();
  const observer = new ResizeObserver((changes) => {
    for (const { target: box } of changes) {
      if (box.clientWidth && widths.get(box) !== box.clientWidth) {
        widths.set(box, box.clientWidth);
        // On the next frame, since an observer may not resize what it is being told about.
        requestAnimationFrame(() => {
          if (box.matches(TABLES)) fitTable(box);
          if (box.matches(".hs-formula")) fitFormula(box);
          showCue(box);
        });
      } else if (box.clientWidth) requestAnimationFrame(() => showCue(box));
    }
  });
  for (const box of document.querySelectorAll(`article :is(${TABLES}, .hs-formula, .hs-chart, pre)`)) {
    observer.observe(box);
    box.addEventListener("scroll", () => showCue(box), { passive: true });
  }
}
