// The ticked list as a file that a spreadsheet opens.

/** A spreadsheet would run a cell such as =1+1, so an apostrophe goes before it. */
function csvCell(value) {
  if (typeof value === "number") return value;
  const text = /^\s*[-+=@＝＋－＠]|^[\t\r\n]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function downloadCsv(data, rows) {
  const columns = Object.entries({ key: data.keys, count: data.counts, text: data.texts });
  const filled = columns.filter(([, values]) => values);
  const lines = [
    filled.map(([name]) => name),
    ...rows.map((row) => filled.map(([, values]) => csvCell(values[row]))),
  ];
  // Without the byte order mark, Excel doesn't read UTF-8.
  const file = new Blob(["\ufeff", ...lines.map((line) => `${line}\r\n`)], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  element("a", { href, download: "list.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
