// What talking to a worker takes, whoever does it.

/** A number too long for a float, such as an id, keeps its digits where the browser can do that. @param {string} text */
export function parse(text) {
  /** @param {string} _ @param {unknown} value @param {{source: string}} [context] */
  const exact = (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source
      ? (JSON.rawJSON?.(context.source) ?? value)
      : value;
  return JSON.parse(text, /[:[,]\s*-?[\d.]{16}/.test(text) ? exact : undefined);
}

/** `crypto.randomUUID` needs HTTPS. @param {number} bytes */
export const randomId = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (it) => it.toString(16).padStart(2, "0")).join("");

/**
 * The turns of an event stream, until it ends.
 * @param {Response} response @param {() => unknown} [heard] is called for keep-alives too
 * @returns {AsyncGenerator<Turn>}
 */
export async function* turnsOf(response, heard) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let begun = "";
  for (let piece; (piece = await reader?.read()) && !piece.done;) {
    heard?.();
    const lines = (begun + piece.value).split("\n");
    begun = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield parse(line.slice("data:".length));
  }
}
