// What page.py stored in the page. A key is known everywhere by its row. The first `mapped` rows
// are on the map, most frequent first, and any others are words to search documents with.

const ARRAY_TYPES = {
  int8: Int8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

function bytesOfBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

async function unpack(block) {
  const packed = new Response(bytesOfBase64(block.textContent)).body;
  const content = new Response(packed.pipeThrough(new DecompressionStream("gzip")));
  const { name, type } = block.dataset;
  if (type === "json") return content.json();
  return { [name]: new ARRAY_TYPES[type](await content.arrayBuffer()) };
}

async function loadData() {
  const blocks = [...document.querySelectorAll("script[data-name]")];
  return Object.assign({}, ...(await Promise.all(blocks.map(unpack))));
}

/** Whether a row is a single word of the language, and not a term, an item or a document. */
function isWord(data, row) {
  return row >= data.mapped || (data.kind === "words" && !data.isTerm[row]);
}
