// Filters the rows of each searchable section. A row matches if it holds every word, in any case, with - for _.
const normal = (text) => text.toLowerCase().replaceAll("_", "-");

for (const box of document.querySelectorAll(".search")) {
  const section = box.closest("section");
  const input = box.querySelector("input");
  const rows = [...section.querySelectorAll("tbody tr:not(.section)")];
  const texts = rows.map((row) => normal([...row.cells].map((cell) => cell.textContent).join(" ")));
  const groups = [...section.querySelectorAll("details, tbody")];
  const wereOpen = new Set(groups.filter((group) => group.open));

  input.addEventListener("input", () => {
    const words = normal(input.value).split(/\s+/).filter(Boolean);
    rows.forEach((row, index) => {
      row.hidden = !words.every((word) => texts[index].includes(word));
    });
    for (const group of groups) {
      group.hidden = words.length > 0 && !group.querySelector("tr:not(.section, [hidden]) td");
      group.open = words.length > 0 || wereOpen.has(group);
    }
    const found = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").value = words.length ? `${found} of ${rows.length}` : "";
  });
  box.hidden = false;
}

// A link in the overview also unfolds its device's card.
for (const link of document.querySelectorAll(".overview a")) {
  link.addEventListener("click", () => {
    document.querySelector(link.hash).open = true;
  });
}
