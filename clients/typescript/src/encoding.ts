// How the caller's values go into a request.

/** 128 random bits. `crypto.randomUUID` is missing on pages without TLS. */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function pathSegment(session: string | undefined): string {
  // However these are escaped, a URL takes them for another path.
  if (!session || session === "." || session === "..") {
    throw new TypeError(`${JSON.stringify(session)} cannot be a session's id`);
  }
  return encodeURIComponent(session);
}

/** `fetch` sends each character of a header as one byte, and the worker reads UTF-8. */
export function headerValue(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

export function toJson(body: object): string {
  return JSON.stringify(body, (name, value: unknown) => {
    // It would become `null`, which takes an answer back.
    if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`\`${name}\` is ${value}`);
    return value;
  });
}
