// The address's fragment, which holds the query and the list: #q=king&keep=queen&keep=prince.

function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return { text: fields.get("q") ?? "", kept: fields.getAll("keep") };
}

/** A `newStep` is one that the browser's Back button undoes. */
function writeAddress({ text, kept }, newStep) {
  if (location.protocol === "about:") return; // in a notebook, the page has no address of its own
  const fields = [...(text ? [["q", text]] : []), ...kept.map((key) => ["keep", key])];
  history[newStep ? "pushState" : "replaceState"](null, "", `#${new URLSearchParams(fields)}`);
}

/** The page is named for its file, so it needs to store no name. */
function nameOfFile() {
  const name = /([^/]+)\.html?$/i.exec(location.pathname)?.[1];
  return name && new URLSearchParams(`name=${name.replace(/[+&]/g, encodeURIComponent)}`).get("name");
}
