// The page is whole without this script, which only hides the rows that a filter rules out.
for (const section of document.querySelectorAll("section")) {
  const filters = section.querySelector(".filters");
  const search = filters.querySelector("input");
  const choices = [...filters.querySelectorAll("select")];
  const rows = [...section.querySelectorAll(".row")].map((row) => [row, row.textContent.toLowerCase()]);

  const apply = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const [row, text] of rows) {
      const isChosen = choices.every(({ value, dataset }) => !value || row.dataset[dataset.filter] === value);
      row.hidden = !(isChosen && words.every((word) => text.includes(word)));
    }
    filters.querySelector("output").value = `${rows.filter(([row]) => !row.hidden).length} of ${rows.length}`;
  };
  filters.addEventListener("input", apply);
  filters.hidden = rows.length === 0;
  apply();
}

function reveal(hash) {
  const finding = document.getElementById(hash.slice(1));
  if (!finding?.matches(".finding")) return;
  if (finding.hidden) {
    const filters = document.querySelector("#findings .filters");
    for (const control of filters.querySelectorAll("input, select")) control.value = "";
    filters.dispatchEvent(new Event("input"));
  }
  finding.open = true;
}
document.addEventListener("click", ({ target }) => reveal(target.closest("a")?.hash ?? ""));
reveal(location.hash);
